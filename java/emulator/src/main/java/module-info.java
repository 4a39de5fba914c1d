/** A CUDA device that runs PTX on the CPU, for tests on machines with no GPU. */
module dev.cudajvm.emulator {
  requires static org.jspecify;
  requires transitive openj9.cuda;

  exports dev.cudajvm.emulator;
}
