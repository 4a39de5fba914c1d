package dev.cudajvm.bench;

import java.util.List;
import java.util.Locale;

/** Draws the speed of array copies against their size, for the oldest JDK measured, as SVG. */
final class Chart {
  private record Series(String label, Contender contender, String colour) {}

  private static final List<Series> SERIES =
      List.of(
          new Series("native, pinned (the limit)", Contender.PINNED, "#888"),
          new Series("cudajvm", Contender.OWN, "#0072b2"),
          new Series("JCuda", Contender.JCUDA, "#d55e00"),
          new Series("JavaCPP", Contender.JAVACPP, "#009e73"));

  private static final int TOP_SPEED = 60;
  private static final int BOTTOM = 290;
  private static final int PIXELS_PER_UNIT = 4;
  private static final int STEP = 54;

  private final StringBuilder svg = new StringBuilder();

  private Chart() {}

  static String of(Samples samples) {
    Chart chart = new Chart();
    chart.add(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 820 350' font-family='sans-serif'"
            + " font-size='12'>");
    chart.add("<rect width='820' height='350' fill='white'/>");
    chart.panel(samples, 50, true);
    chart.panel(samples, 460, false);
    for (int index = 0; index < SERIES.size(); index++) {
      Series series = SERIES.get(index);
      chart.add(
          "<text x='%d' y='336' fill='%s' font-weight='bold'>%s</text>",
          90 + 190 * index, series.colour, series.label);
    }
    chart.add("</svg>");
    return chart.svg.toString();
  }

  private void panel(Samples samples, int left, boolean isUpload) {
    int right = left + STEP * (Rows.SIZES.size() - 1);
    add(
        "<text x='%d' y='28' font-size='14'>float[] %s the device, GB/s</text>",
        left, isUpload ? "to" : "from");
    for (int speed = 0; speed <= TOP_SPEED; speed += 10) {
      int y = BOTTOM - PIXELS_PER_UNIT * speed;
      add("<path d='M%d %dH%d' stroke='#ddd'/>", left, y, right);
      add("<text x='%d' y='%d' text-anchor='end'>%d</text>", left - 8, y + 4, speed);
    }
    for (int index = 0; index < Rows.SIZES.size(); index++) {
      add(
          "<text x='%d' y='308' text-anchor='middle'>%s</text>",
          left + STEP * index, Rows.size(Rows.SIZES.get(index)));
    }
    for (Series series : SERIES) {
      StringBuilder points = new StringBuilder();
      for (int index = 0; index < Rows.SIZES.size(); index++) {
        int bytes = Rows.SIZES.get(index);
        String row = (isUpload ? "arrayUp:" : "arrayDown:") + bytes;
        double speed =
            bytes / samples.figure(samples.jdks().first(), row, series.contender).median();
        if (!Double.isNaN(speed)) {
          points
              .append(left + STEP * index)
              .append(',')
              .append(Math.round(BOTTOM - PIXELS_PER_UNIT * speed))
              .append(' ');
        }
      }
      add(
          "<polyline points='%s' fill='none' stroke='%s' stroke-width='2.5'/>",
          points, series.colour);
    }
  }

  @SuppressWarnings("AnnotateFormatMethod")
  private void add(String format, Object... values) {
    svg.append(String.format(Locale.ROOT, format, values)).append('\n');
  }
}
