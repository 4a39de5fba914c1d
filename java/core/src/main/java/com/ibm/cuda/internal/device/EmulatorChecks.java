package com.ibm.cuda.internal.device;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.jni.Results;
import com.ibm.cuda.internal.support.Failures;

/** The core's part in the emulator's checks. With those off, it does nothing. */
public final class EmulatorChecks {
  public final boolean areOn;
  private final Device device;

  EmulatorChecks(Device device) {
    this.device = device;
    this.areOn = device.driver.isEmulator && control("checking", "").equals("1");
  }

  /** Ends every wait that the user asked for. */
  public void throwFindings() throws CudaException {
    String findings = areOn ? control("findings", Integer.toString(device.ordinal)) : "";
    if (!findings.isEmpty()) {
      throw Failures.of(Results.ILLEGAL_STATE, findings);
    }
  }

  /**
   * Says that this thread's queries are, or are no longer, our own bookkeeping. The program can't
   * rely on what those find, so they must not hide a race by ordering its work.
   */
  void setBookkeeping(boolean isBookkeeping) {
    if (areOn) {
      var unused = control("background", isBookkeeping ? "1" : "0");
    }
  }

  /** The emulator's number for the last operation that this thread queued. */
  long lastTask() {
    return areOn ? Long.parseLong(control("lastTask", "")) : 0;
  }

  /** The same for all threads. */
  long taskCount() {
    return areOn ? Long.parseLong(control("taskCount", "")) : 0;
  }

  /** Says that the program has waited for an operation, though only our polls have asked. */
  void noteAwaited(long task) {
    if (areOn) {
      var unused = control("awaitedTask", Long.toString(task));
    }
  }

  /** The same for all of the device's operations up to a {@link #taskCount}. */
  void noteAllAwaited(long taskCount) {
    if (areOn) {
      var unused = control("awaitedOn", device.ordinal + " " + taskCount);
    }
  }

  private String control(String key, String value) {
    return Native.driverControl(device.driver.handle, key, value);
  }
}
