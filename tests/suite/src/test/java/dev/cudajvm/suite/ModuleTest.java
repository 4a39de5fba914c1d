package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertClosed;
import static dev.cudajvm.suite.support.Checks.assertFails;
import static dev.cudajvm.suite.support.Checks.intsOf;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;

import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDevice.CacheConfig;
import com.ibm.cuda.CudaDevice.SharedMemConfig;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaFunction;
import com.ibm.cuda.CudaGlobal;
import com.ibm.cuda.CudaGrid;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaKernel.Parameters;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaSignature;
import dev.cudajvm.suite.support.Checks;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Threads;
import java.io.InputStream;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Looking things up in a module. */
class ModuleTest extends DeviceTest {
  private static final int NOT_FOUND = -500;

  private static final byte[] REFERENCES =
      (Ptx.answering("7.0", "sm_75", "") + ".global .texref picture;\n.global .surfref canvas;\n")
          .getBytes(UTF_8);

  @Test
  void askingAgainGivesTheSameObjectOnAnyThread() throws Exception {
    CudaModule module = module("basic.ptx");
    List<CudaFunction> functions = new CopyOnWriteArrayList<>();
    List<CudaGlobal> globals = new CopyOnWriteArrayList<>();
    Threads.together(
        8,
        thread -> {
          functions.add(module.getFunction("saxpy"));
          globals.add(module.getGlobal("launches"));
        });
    assertThat(functions).containsOnly(module.getFunction("saxpy"));
    assertThat(globals).containsOnly(module.getGlobal("launches"));
    assertThat(module.getGlobal("offsets")).isNotIn(globals);
  }

  @Test
  void texturesAndSurfacesAreFound() throws CudaException {
    CudaModule module = own(new CudaModule(DEVICE, REFERENCES));
    assertThat(module.getTexture("picture")).isNotNull().isSameAs(module.getTexture("picture"));
    assertThat(module.getSurface("canvas")).isNotNull().isSameAs(module.getSurface("canvas"));
  }

  private static List<ThrowingCallable> lookUps(CudaModule module, String name) {
    return List.of(
        () -> module.getFunction(name),
        () -> module.getGlobal(name),
        () -> module.getTexture(name),
        () -> module.getSurface(name),
        () -> new CudaKernel(module, name));
  }

  @ParameterizedTest
  @ValueSource(strings = {"absent", "Answer", "größe"})
  void anUnknownNameIsNotFound(String name) throws CudaException {
    for (ThrowingCallable lookUp : lookUps(module("tiny.ptx"), name)) {
      assertFails(NOT_FOUND, lookUp).hasMessageContaining(name);
    }
  }

  @Test
  void aNameIsNotCutAtAZero() throws CudaException {
    CudaModule module = module("tiny.ptx");
    assertFails(NOT_FOUND, () -> module.getFunction("answer\0more"));
  }

  @Test
  void nullIsRefused() throws CudaException {
    for (ThrowingCallable lookUp : lookUps(module("tiny.ptx"), null)) {
      assertThatNullPointerException().isThrownBy(lookUp);
    }
    assertThatNullPointerException().isThrownBy(() -> new CudaModule(DEVICE, (byte[]) null));
    assertThatNullPointerException().isThrownBy(() -> new CudaModule(DEVICE, (InputStream) null));
  }

  @Test
  void anUnknownKernelListsTheOthersAndPointsAtAMangledMatch() throws CudaException {
    CudaModule module = module("tiny.ptx");
    assertFails(NOT_FOUND, () -> module.getFunction("add"))
        .hasMessageContainingAll("answer", "_Z3addPfi", "extern \"C\"");
  }

  @Test
  void aModuleListsItsKernelsAndTheirParameters() throws CudaException {
    assertThat(module("tiny.ptx").getKernels())
        .map(Object::toString)
        .containsExactlyInAnyOrder("answer(.u64)", "_Z3addPfi(.u64, .u32)");
    assertThat(module("arguments.ptx").getKernels())
        .filteredOn(kernel -> kernel.getName().equals("echoTriple"))
        .flatMap(CudaSignature::getParameterTypes)
        .containsExactly(".u64", ".b8[24]");
  }

  @Test
  void eachLoadHasVariablesOfItsOwn() throws CudaException {
    CudaKernel first = new CudaKernel(module("basic.ptx"), "useVariables");
    CudaKernel second = new CudaKernel(module("basic.ptx"), "useVariables");
    CudaBuffer out = buffer(32);
    first.launch(new CudaGrid(1, 4), out);
    first.launch(new CudaGrid(1, 4), out);
    second.launch(new CudaGrid(1, 4), out.atOffset(16));
    assertThat(intsOf(out)).containsExactly(51, 61, 71, 81, 50, 60, 70, 80);
  }

  @Test
  void unloadingDisablesTheModuleAndEverythingFromIt() throws CudaException {
    CudaModule module = module("basic.ptx");
    CudaFunction function = module.getFunction("nothing");
    CudaKernel kernel = new CudaKernel(module, function);
    module.unload();
    module.unload();
    lookUps(module, "nothing").forEach(Checks::assertClosed);
    assertClosed(() -> function.getAttribute(CudaFunction.ATTRIBUTE_NUM_REGS));
    assertClosed(() -> function.setCacheConfig(CacheConfig.PREFER_L1));
    assertClosed(() -> kernel.setSharedMemConfig(SharedMemConfig.DEFAULT_BANK_SIZE));
    assertClosed(() -> kernel.launch(ONE_THREAD));
    assertClosed(() -> kernel.launch(ONE_THREAD, new Parameters(0)));
  }

  @Test
  void aKernelMayPairAFunctionWithAnotherModuleOfItsDevice() throws CudaException {
    CudaBuffer out = buffer(4);
    CudaFunction answer = module("tiny.ptx").getFunction("answer");
    new CudaKernel(module("basic.ptx"), answer).launch(ONE_THREAD, out);
    assertThat(intsOf(out)).containsExactly(42);
  }

  @Test
  void functionAttributesDescribeTheKernel() throws CudaException {
    CudaModule module = module("basic.ptx");
    CudaKernel kernel = new CudaKernel(module, "transpose");
    assertThat(kernel.getAttribute(CudaFunction.ATTRIBUTE_MAX_THREADS_PER_BLOCK)).isEqualTo(1024);
    assertThat(kernel.getAttribute(CudaFunction.ATTRIBUTE_SHARED_SIZE_BYTES)).isEqualTo(1024);
    assertThat(kernel.getAttribute(CudaFunction.ATTRIBUTE_LOCAL_SIZE_BYTES)).isZero();
    assertThat(kernel.getAttribute(CudaFunction.ATTRIBUTE_NUM_REGS)).isBetween(1, 255);
    assertThat(kernel.getAttribute(CudaFunction.ATTRIBUTE_PTX_VERSION)).isEqualTo(75);
    assertThat(kernel.getAttribute(CudaFunction.ATTRIBUTE_BINARY_VERSION))
        .isEqualTo(DEVICE.getAttribute(CudaDevice.ATTRIBUTE_COMPUTE_CAPABILITY));
    assertThat(
            module
                .getFunction("useVariables")
                .getAttribute(CudaFunction.ATTRIBUTE_CONST_SIZE_BYTES))
        .isEqualTo(16);
    assertFails(CudaError.InvalidValue, () -> kernel.getAttribute(-1));
    assertFails(CudaError.InvalidValue, () -> kernel.getAttribute(1000));
  }

  @Test
  void aKernelRunsUnderEverySetting() throws CudaException {
    CudaKernel kernel = new CudaKernel(module("basic.ptx"), "increment");
    CudaBuffer data = bufferOf(0);
    for (CacheConfig cache : CacheConfig.values()) {
      for (SharedMemConfig banks : SharedMemConfig.values()) {
        kernel.setCacheConfig(cache);
        kernel.setSharedMemConfig(banks);
        kernel.launch(ONE_THREAD, data, 1);
      }
    }
    assertThat(intsOf(data)).containsExactly(12);
    assertThatNullPointerException().isThrownBy(() -> kernel.setCacheConfig(null));
    assertThatNullPointerException().isThrownBy(() -> kernel.setSharedMemConfig(null));
  }

  @Test
  void aCacheIsAPlainMapThatAllowsNulls() throws CudaException {
    CudaModule first = module("tiny.ptx");
    CudaModule second = module("tiny.ptx");
    CudaModule.Cache cache = new CudaModule.Cache();
    assertThat(cache.put(DEVICE, List.of("key"), first)).isNull();
    assertThat(cache.get(new CudaDevice(0), List.of("key"))).isSameAs(first);
    assertThat(cache.get(new CudaDevice(1), List.of("key"))).isNull();
    assertThat(cache.put(DEVICE, List.of("key"), second)).isSameAs(first);
    assertThat(cache.put(DEVICE, List.of("key"), null)).isSameAs(second);
    assertThat(cache.get(DEVICE, List.of("key"))).isNull();
    assertThat(cache.put(null, null, first)).isNull();
    assertThat(cache.get(null, null)).isSameAs(first);
    Ptx.assertAnswers(second);
  }
}
