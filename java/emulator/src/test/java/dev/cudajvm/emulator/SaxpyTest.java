package dev.cudajvm.emulator;

import static org.assertj.core.api.Assertions.assertThat;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import org.junit.jupiter.api.Test;

class SaxpyTest {
  private final CudaDevice device = new CudaDevice(0);

  @Test
  void scalesAndAdds() throws Exception {
    float[] result = new float[3];
    try (var ptx = getClass().getResourceAsStream("/kernels/basic.ptx");
        var module = new CudaModule(device, ptx);
        var x = new CudaBuffer(device, 3 * Float.BYTES);
        var y = new CudaBuffer(device, 3 * Float.BYTES)) {
      x.copyFrom(new float[] {1, 2, 3});
      y.copyFrom(new float[] {10, 20, 30});
      new CudaKernel(module, "saxpy").launch(new CudaGrid(1, 32), 3, 2f, x, y);
      y.copyTo(result);
    }
    assertThat(result).containsExactly(12, 24, 36);
  }
}
