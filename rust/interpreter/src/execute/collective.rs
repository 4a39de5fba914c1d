//! Shuffles, votes and the other exchanges between a warp's lanes.
//!
//! As on Volta and later, the lanes of a mask may reach an exchange at different instructions.

use super::step::Machine;
use super::warp::Strand;
use super::{Step, Trap};
use crate::FaultKind;
use crate::arithmetic::Integer;
use crate::code::{Collective, CollectiveKind, Control, Op, Reduction, Register, Shuffle, Vote};
use crate::lanes::{Lanes, Row, WARP_SIZE};

impl<'a> Machine<'a> {
    /// The strand has reached `collective`.
    pub fn join(&mut self, strand: Strand, collective: &'a Collective) -> Step {
        let mut awaited = Lanes::NONE;
        for lane in strand.lanes {
            let members = self.members(strand, collective, lane);
            if !members.has(lane) {
                let detail = format!(
                    "lane {lane} is not in its own warp mask {:#010x}",
                    members.0
                );
                return Err(Trap::new(FaultKind::IllegalInstruction, lane, detail));
            }
            awaited |= members & self.warp.live;
        }
        if awaited == strand.lanes {
            self.exchange(&[(strand, collective)]);
        } else {
            self.warp.parked.push(strand);
            self.complete_parked();
        }
        Ok(())
    }

    fn members(&self, strand: Strand, collective: &Collective, lane: usize) -> Lanes {
        collective.members.map_or(strand.lanes, |members| {
            Lanes(self.read(strand, members)[lane] as u32)
        })
    }

    /// Completes every exchange whose live lanes have all come.
    pub fn complete_parked(&mut self) {
        while let Some(group) = self.complete_group() {
            let done = group
                .iter()
                .fold(Lanes::NONE, |done, (strand, _)| done | strand.lanes);
            self.warp.parked.retain_mut(|strand| {
                strand.lanes -= done;
                !strand.lanes.is_empty()
            });
            self.exchange(&group);
        }
    }

    fn complete_group(&self) -> Option<Vec<(Strand, &'a Collective)>> {
        let mut waiting = Vec::new();
        for &strand in &self.warp.parked {
            if let Op::Control(Control::Collective(collective)) =
                &self.program.instructions[strand.pc as usize].op
            {
                let groups = strand
                    .lanes
                    .group_by(|lane| self.members(strand, collective, lane));
                waiting.extend(groups.map(|(members, lanes)| {
                    (
                        (collective.kind, members),
                        (strand.with(lanes), &**collective),
                    )
                }));
            }
        }
        waiting.iter().find_map(|&(key @ (_, members), _)| {
            let group = waiting
                .iter()
                .filter(|(other, _)| *other == key)
                .map(|&(_, part)| part);
            let arrived = group
                .clone()
                .fold(Lanes::NONE, |arrived, (strand, _)| arrived | strand.lanes);
            (arrived == members & self.warp.live).then(|| group.collect())
        })
    }

    /// Performs one kind of exchange among `parts`, and resumes them.
    fn exchange(&mut self, parts: &[(Strand, &Collective)]) {
        let kind = parts[0].1.kind;
        if kind != CollectiveKind::Sync {
            let mut inputs = [[0; WARP_SIZE]; 3];
            let mut members = [Lanes::NONE; WARP_SIZE];
            let mut present = Lanes::NONE;
            for &(strand, collective) in parts {
                for (source, row) in collective.inputs.iter().zip(&mut inputs) {
                    strand.lanes.copy(self.read(strand, *source), row);
                }
                strand
                    .lanes
                    .into_iter()
                    .for_each(|lane| members[lane] = self.members(strand, collective, lane));
                present |= strand.lanes;
            }
            let (mut results, mut predicates) = ([0; WARP_SIZE], [0; WARP_SIZE]);
            for (group, lanes) in present.group_by(|lane| members[lane] & present) {
                compute(kind, &inputs, group, lanes, |lane, result, predicate| {
                    (results[lane], predicates[lane]) = (result, predicate.into());
                });
            }
            for &(strand, collective) in parts {
                self.warp
                    .registers
                    .write(strand, collective.result, &results);
                if collective.predicate != Register::SINK {
                    self.warp
                        .registers
                        .write(strand, collective.predicate, &predicates);
                }
            }
        }
        parts
            .iter()
            .for_each(|(strand, _)| self.warp.resume(strand.next()));
    }
}

/// Calls `give` with the result and predicate of each of `lanes`, which exchange with `group`.
fn compute(
    kind: CollectiveKind,
    [a, b, c]: &[Row; 3],
    group: Lanes,
    lanes: Lanes,
    mut give: impl FnMut(usize, u64, bool),
) {
    let matching =
        |int: Integer, lane: usize| group.such_that(|other| int.truncate(a[other] ^ a[lane]) == 0);
    let (result, predicate) = match kind {
        CollectiveKind::Sync => return,
        CollectiveKind::Shuffle(mode) => {
            return lanes.into_iter().for_each(|lane| {
                let source = shuffle_source(mode, lane, b[lane], c[lane]);
                give(lane, a[source.unwrap_or(lane)], source.is_some());
            });
        }
        CollectiveKind::MatchAny(int) => {
            return lanes
                .into_iter()
                .for_each(|lane| give(lane, matching(int, lane).0.into(), false));
        }
        CollectiveKind::Elect => {
            return lanes
                .into_iter()
                .for_each(|lane| give(lane, group.first() as u64, lane == group.first()));
        }
        CollectiveKind::MatchAll(int) if matching(int, group.first()) == group => {
            (group.0.into(), true)
        }
        CollectiveKind::MatchAll(_) => (0, false),
        CollectiveKind::Vote(vote) => {
            let in_favour = Lanes::set_in(a) & group;
            let result = match vote {
                Vote::All => (in_favour == group).into(),
                Vote::Any => (!in_favour.is_empty()).into(),
                Vote::Uniform => (in_favour == group || in_favour.is_empty()).into(),
                Vote::Ballot => in_favour.0.into(),
            };
            (result, false)
        }
        CollectiveKind::Reduce(reduction, int) => {
            let total = group
                .into_iter()
                .map(|lane| a[lane])
                .reduce(|x, y| match reduction {
                    Reduction::Add => x.wrapping_add(y),
                    Reduction::Min => int.min(x, y),
                    Reduction::Max => int.max(x, y),
                    Reduction::And => x & y,
                    Reduction::Or => x | y,
                    Reduction::Xor => x ^ y,
                });
            (total.unwrap_or(0), false)
        }
    };
    lanes
        .into_iter()
        .for_each(|lane| give(lane, result, predicate));
}

/// The lane that `lane` reads from, if that is within its segment.
fn shuffle_source(mode: Shuffle, lane: usize, operand: u64, bounds: u64) -> Option<usize> {
    let [operand, clamp, segment_mask] =
        [operand, bounds, bounds >> 8].map(|field| field as usize % WARP_SIZE);
    let first = lane & segment_mask;
    let bound = first | clamp & !segment_mask;
    let source = match mode {
        Shuffle::Up => return lane.checked_sub(operand).filter(|&source| source >= bound),
        Shuffle::Down => lane + operand,
        Shuffle::Butterfly => lane ^ operand,
        Shuffle::Index => first | operand & !segment_mask,
    };
    (source <= bound).then_some(source)
}
