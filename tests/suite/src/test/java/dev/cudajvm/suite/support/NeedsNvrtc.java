package dev.cudajvm.suite.support;

import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaProgram;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Marks tests that compile CUDA C++. Without NVRTC they are skipped with the reason, or fail if
 * {@code cudajvm.test.requireNvrtc} is true.
 */
@ExtendWith(NeedsNvrtc.Check.class)
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
public @interface NeedsNvrtc {
  /** Looks for NVRTC before each test. */
  final class Check implements BeforeEachCallback {
    private Check() {}

    @Override
    public void beforeEach(ExtensionContext context) throws CudaException {
      try {
        CudaProgram.getCompiler();
      } catch (CudaException e) {
        if (Boolean.getBoolean("cudajvm.test.requireNvrtc")) {
          throw e;
        }
        Assumptions.abort(e.getMessage());
      }
    }
  }
}
