package dev.cudajvm.suite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.ibm.cuda.CudaDevice;
import com.ibm.cuda.CudaDevice.CacheConfig;
import com.ibm.cuda.CudaDevice.SharedMemConfig;
import com.ibm.cuda.CudaException;
import com.ibm.cuda.CudaKernel;
import com.ibm.cuda.CudaModule;
import com.ibm.cuda.CudaPermission;
import dev.cudajvm.suite.support.ChildJvm;
import dev.cudajvm.suite.support.Fixtures;
import java.io.InputStream;
import java.nio.file.Path;
import java.security.Permission;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledForJreRange;
import org.junit.jupiter.api.condition.JRE;

/** Permissions, and where a security manager is asked for them. */
class PermissionTest {
  @Test
  void wildcardsWork() {
    CudaPermission enable = new CudaPermission("peerAccess.enable");
    assertThat(new CudaPermission("*").implies(enable)).isTrue();
    assertThat(new CudaPermission("peerAccess.*").implies(enable)).isTrue();
    assertThat(new CudaPermission("loadModule").implies(enable)).isFalse();
  }

  @Test
  void thereAreNoActions() {
    assertThat(new CudaPermission("loadModule", null))
        .isEqualTo(new CudaPermission("loadModule", ""))
        .isEqualTo(new CudaPermission("loadModule"));
    assertThatIllegalArgumentException().isThrownBy(() -> new CudaPermission("loadModule", "read"));
  }

  @Test
  @EnabledForJreRange(max = JRE.JAVA_23, disabledReason = "Java 24 has no security manager")
  void aSecurityManagerIsAskedBeforeArgumentsAreChecked() throws Exception {
    new ChildJvm().option("-Djava.security.manager=allow").run(getClass(), "everythingIsDenied");
  }

  @SuppressWarnings("removal")
  static void everythingIsDenied() throws CudaException {
    CudaDevice device = new CudaDevice(0);
    CudaKernel kernel =
        new CudaKernel(new CudaModule(device, Fixtures.image("tiny.ptx")), "answer");
    System.setSecurityManager(
        new SecurityManager() {
          @Override
          public void checkPermission(Permission permission) {
            if (permission instanceof CudaPermission) {
              throw new SecurityException(permission.getName());
            }
          }
        });

    assertNeeds("loadModule", () -> new CudaModule(device, (byte[]) null));
    assertNeeds("loadModule", () -> new CudaModule(device, (InputStream) null));
    assertNeeds("loadModule", () -> new CudaModule(device, (Path) null));
    assertNeeds("peerAccess.enable", () -> device.enablePeerAccess(null));
    assertNeeds("peerAccess.disable", () -> device.disablePeerAccess(null));
    assertNeeds("setDeviceLimit", () -> device.setLimit(null, 0));
    assertNeeds("configureDeviceCache", () -> device.setCacheConfig(null));
    assertNeeds("configureDeviceSharedMemory", () -> device.setSharedMemConfig(null));

    // A kernel's own settings need no permission.
    kernel.setCacheConfig(CacheConfig.PREFER_L1);
    kernel.setSharedMemConfig(SharedMemConfig.DEFAULT_BANK_SIZE);
  }

  private static void assertNeeds(String permission, ThrowingCallable call) {
    assertThatThrownBy(call).isInstanceOf(SecurityException.class).hasMessage(permission);
  }
}
