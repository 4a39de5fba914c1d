package dev.cudajvm.suite;

import static dev.cudajvm.suite.support.Checks.assertFails;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNullPointerException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.ibm.cuda.Cuda;
import com.ibm.cuda.CudaBuffer;
import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDevice.CacheConfig;
import com.ibm.cuda.CudaDevice.Limit;
import com.ibm.cuda.CudaDevice.SharedMemConfig;
import com.ibm.cuda.CudaDeviceAttribute;
import com.ibm.cuda.CudaError;
import com.ibm.cuda.CudaEvent;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaJitTarget;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaLinker;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaStream;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.DeviceTest;
import dev.cudajvm.suite.support.Fixtures;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What {@link Cuda} and {@link CudaDevice} tell, and a device's settings. */
class DeviceQueryTest extends DeviceTest {
  @Test
  void devicesAreListedByNumber() throws CudaException {
    assertThat(Cuda.isAvailable()).isTrue();
    assertThat(Cuda.getDeviceCount()).isPositive().isEqualTo(CudaDevice.getCount());
    assertThat(Cuda.getDevices())
        .isEqualTo(IntStream.range(0, Cuda.getDeviceCount()).mapToObj(CudaDevice::new).toList());
  }

  @Test
  @SuppressWarnings("deprecation")
  void theRuntimeVersionIsTheDrivers() throws CudaException {
    assertThat(Cuda.getDriverVersion())
        .isGreaterThanOrEqualTo(12000)
        .isEqualTo(Cuda.getRuntimeVersion())
        .isEqualTo(CudaDevice.getDriverVersion())
        .isEqualTo(CudaDevice.getRuntimeVersion());
    assertThat(Cuda.getPtxVersion()).matches("\\d+\\.\\d");
  }

  @Test
  void theDriverKnowsItsDevicesTargetButNotTheOldest() throws CudaException {
    assertThat(DEVICE.getJitTarget().isKnownToDriver()).isTrue();
    assertThat(CudaJitTarget.Compute10.isKnownToDriver()).isFalse();
    assertThat(CudaJitTarget.Compute35.isKnownToDriver()).isFalse();
  }

  @Test
  void onlyTheEmulatorCallsItselfOne() throws CudaException {
    assertThat(DEVICE.getName()).isNotBlank().doesNotContain("\0");
    assertThat(DEVICE.getName().toLowerCase(Locale.ROOT).contains("emulator"))
        .as(DEVICE.getName())
        .isEqualTo(Cuda.isEmulated())
        .isEqualTo("emulator".equals(System.getProperty("cudajvm.driver")));
  }

  @Test
  void aDeviceHasAnIdentity() throws CudaException {
    assertThat(DEVICE.getUuid())
        .isNotEqualTo(new UUID(0, 0))
        .isEqualTo(new CudaDevice(0).getUuid());
    String address =
        "%04x:%02x:%02x."
            .formatted(
                DEVICE.getAttribute(CudaDeviceAttribute.PCI_DOMAIN_ID),
                DEVICE.getAttribute(CudaDeviceAttribute.PCI_BUS_ID),
                DEVICE.getAttribute(CudaDeviceAttribute.PCI_DEVICE_ID));
    assertThat(DEVICE.getPciBusId()).containsIgnoringCase(address);
  }

  @Test
  void freeMemoryFollowsAllocation() throws CudaException {
    long size = 256 << 20;
    CudaBuffer buffer = own(new CudaBuffer(DEVICE, size));
    long whileHeld = DEVICE.getFreeMemory();
    assertThat(whileHeld).isBetween(1L, DEVICE.getTotalMemory() - size);
    buffer.close();
    // Other processes may be using the GPU meanwhile.
    assertThat(DEVICE.getFreeMemory()).isGreaterThanOrEqualTo(whileHeld + size / 2);
  }

  @ParameterizedTest
  @ValueSource(ints = {-1, 4096, Integer.MIN_VALUE, Integer.MAX_VALUE})
  void aNumberWithNoDeviceIsInvalid(int number) {
    for (ThrowingCallable call : callsOn(new CudaDevice(number))) {
      assertFails(CudaError.InvalidDevice, call).hasMessageContaining(Integer.toString(number));
    }
  }

  /** Returns one call of each kind that needs the device to exist. */
  static List<ThrowingCallable> callsOn(CudaDevice device) {
    return List.of(
        device::getName,
        device::getUuid,
        device::getPciBusId,
        device::getTotalMemory,
        device::getFreeMemory,
        device::getComputeCapability,
        device::getJitTarget,
        device::getAttributes,
        device::getCacheConfig,
        device::getSharedMemConfig,
        device::getGreatestStreamPriority,
        device::getLeastStreamPriority,
        device::synchronize,
        () -> device.getAttribute(CudaDevice.ATTRIBUTE_WARP_SIZE),
        () -> device.getAttribute(CudaDevice.ATTRIBUTE_COMPUTE_CAPABILITY),
        () -> device.getLimit(Limit.STACK_SIZE),
        () -> device.setLimit(Limit.STACK_SIZE, 1024),
        () -> device.setCacheConfig(CacheConfig.PREFER_NONE),
        () -> device.addCallback(() -> {}),
        () -> device.canAccessPeer(new CudaDevice(0)),
        () -> new CudaDevice(0).canAccessPeer(device),
        () -> new CudaDevice(0).enablePeerAccess(device),
        () -> new CudaDevice(0).disablePeerAccess(device),
        () -> new CudaBuffer(device, 16),
        () -> new CudaBuffer(device, 0),
        () -> new CudaStream(device),
        () -> new CudaEvent(device),
        () -> new CudaLinker(device),
        () -> new CudaModule(device, Fixtures.image("tiny.ptx")));
  }

  @Test
  void nullArgumentsAreRefused() {
    List<ThrowingCallable> calls =
        List.of(
            () -> DEVICE.getLimit(null),
            () -> DEVICE.setLimit(null, 0),
            () -> DEVICE.setCacheConfig(null),
            () -> DEVICE.setSharedMemConfig(null),
            () -> DEVICE.canAccessPeer(null),
            () -> DEVICE.enablePeerAccess(null),
            () -> DEVICE.disablePeerAccess(null),
            () -> new CudaBuffer(null, 16),
            () -> new CudaStream(null),
            () -> new CudaEvent(null),
            () -> new CudaLinker(null),
            () -> new CudaModule(null, Fixtures.image("tiny.ptx")));
    assertThat(calls).allSatisfy(call -> assertThatNullPointerException().isThrownBy(call));
  }

  @Test
  void aDeviceIsNotItsOwnPeer() throws CudaException {
    assertThat(DEVICE.canAccessPeer(DEVICE)).isFalse();
  }

  @ParameterizedTest
  @EnumSource
  void theCachePreferenceReadsBackAsSet(CacheConfig preference) throws CudaException {
    own(() -> DEVICE.setCacheConfig(CacheConfig.PREFER_NONE));
    DEVICE.setCacheConfig(preference);
    assertThat(DEVICE.getCacheConfig()).isEqualTo(preference);
  }

  @ParameterizedTest
  @EnumSource
  void theBankSizeIsOnlyAPreference(SharedMemConfig preference) throws CudaException {
    own(() -> DEVICE.setSharedMemConfig(SharedMemConfig.DEFAULT_BANK_SIZE));
    DEVICE.setSharedMemConfig(preference);
    assertThat(DEVICE.getSharedMemConfig()).isIn(preference, SharedMemConfig.FOUR_BYTE_BANK_SIZE);
  }

  @Test
  void theSyncDepthIsGoneFromHopperOn() throws CudaException {
    assumeTrue(DEVICE.getComputeCapability().major() >= 9, "Older devices have this limit");
    assertFails(CudaError.UnsupportedLimit, () -> DEVICE.setLimit(Limit.DEV_RUNTIME_SYNC_DEPTH, 2));
    assertFails(CudaError.UnsupportedLimit, () -> DEVICE.getLimit(Limit.DEV_RUNTIME_SYNC_DEPTH));
  }

  @Test
  void aNegativeLimitReachesTheDriverAsAHugeOne() throws CudaException {
    long before = DEVICE.getLimit(Limit.STACK_SIZE);
    assertFails(CudaError.InvalidValue, () -> DEVICE.setLimit(Limit.STACK_SIZE, -4096));
    assertThat(DEVICE.getLimit(Limit.STACK_SIZE)).isEqualTo(before);
  }

  /** The driver refuses to change some limits once a kernel has used what they limit. */
  @Test
  void limitsCanBeSetInAFreshProcess() throws Exception {
    new ChildJvm().run(getClass(), "eachLimitIsTheOneNamed", "aLaunchFixesTheLimitsThatItUses");
  }

  static void aLaunchFixesTheLimitsThatItUses() throws CudaException {
    String ptx =
        """
        .version 7.0
        .target sm_75
        .address_size 64
        .extern .func (.param .b64 block) malloc(.param .b64 size);
        .extern .func (.param .b32 count) vprintf(.param .b64 format, .param .b64 values);
        .global .b8 nothing[1];
        .visible .entry MALLOC_HEAP_SIZE(.param .u64 out) {
          .reg .b64 %p, %q;
          .param .b64 size;
          .param .b64 block;
          st.param.b64 [size], 8;
          call.uni (block), malloc, (size);
          ld.param.b64 %q, [block];
          ld.param.u64 %p, [out];
          st.global.u64 [%p], %q;
          ret;
        }
        .visible .entry PRINTF_FIFO_SIZE(.param .u64 out) {
          .reg .b64 %p;
          .param .b64 format;
          .param .b64 values;
          .param .b32 count;
          cvta.global.u64 %p, nothing;
          st.param.b64 [format], %p;
          st.param.b64 [values], 0;
          call.uni (count), vprintf, (format, values);
          ret;
        }
        """;
    try (CudaModule module = new CudaModule(DEVICE, ptx.getBytes(StandardCharsets.UTF_8));
        CudaBuffer out = new CudaBuffer(DEVICE, 8)) {
      for (Limit limit : List.of(Limit.MALLOC_HEAP_SIZE, Limit.PRINTF_FIFO_SIZE)) {
        DEVICE.setLimit(limit, 20 << 20);
        new CudaKernel(module, limit.name()).launch(ONE_THREAD, out);
        DEVICE.synchronize();
        assertFails(CudaError.InvalidValue, () -> DEVICE.setLimit(limit, 32 << 20))
            .hasMessageContaining("before the first launch");
      }
    }
  }

  static void eachLimitIsTheOneNamed() throws CudaException {
    assertThat(DEVICE.getLimit(Limit.STACK_SIZE)).isEqualTo(1024);
    assertThat(DEVICE.getLimit(Limit.MALLOC_HEAP_SIZE)).isEqualTo(8 << 20);
    assertThat(DEVICE.getLimit(Limit.DEV_RUNTIME_PENDING_LAUNCH_COUNT)).isEqualTo(2048);
    Map<Limit, Long> wanted =
        Map.of(
            Limit.STACK_SIZE,
            2048L,
            Limit.DEV_RUNTIME_PENDING_LAUNCH_COUNT,
            4096L,
            Limit.PRINTF_FIFO_SIZE,
            16L << 20,
            Limit.MALLOC_HEAP_SIZE,
            64L << 20);
    for (Limit limit : wanted.keySet()) {
      DEVICE.setLimit(limit, wanted.get(limit));
    }
    for (Limit limit : wanted.keySet()) {
      long value = wanted.get(limit);
      // The driver may round up.
      assertThat(DEVICE.getLimit(limit)).as("%s", limit).isBetween(value, value + value / 2);
    }
  }
}
