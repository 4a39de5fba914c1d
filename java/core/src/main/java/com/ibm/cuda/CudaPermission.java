package com.ibm.cuda;

import java.security.BasicPermission;
import org.jspecify.annotations.Nullable;

/**
 * Guards the operations that load code or affect a whole device. It is checked only under a
 * security manager, which Java 24 and later no longer have.
 *
 * <table>
 *   <caption>Names, for which the usual wildcards work</caption>
 *   <tr><th>Name<th>Allows
 *   <tr><td>{@code loadModule}<td>constructing a {@link CudaModule}
 *   <tr><td>{@code peerAccess.enable}<td>{@link CudaDevice#enablePeerAccess}
 *   <tr><td>{@code peerAccess.disable}<td>{@link CudaDevice#disablePeerAccess}
 *   <tr><td>{@code setDeviceLimit}<td>{@link CudaDevice#setLimit}
 *   <tr><td>{@code configureDeviceCache}<td>{@link CudaDevice#setCacheConfig}
 *   <tr><td>{@code configureDeviceSharedMemory}<td>{@link CudaDevice#setSharedMemConfig}
 * </table>
 */
public final class CudaPermission extends BasicPermission {
  private static final long serialVersionUID = 5769765985242116236L;

  /**
   * Makes the permission of a name.
   *
   * @param name a name from the table, or a wildcard
   */
  public CudaPermission(String name) {
    super(name);
  }

  /**
   * Makes the permission of a name, in the form that policy files use.
   *
   * @param name a name from the table, or a wildcard
   * @param actions null or empty, since these permissions have no actions
   * @throws IllegalArgumentException if there are actions
   */
  public CudaPermission(String name, @Nullable String actions) {
    super(name, actions);
    if (actions != null && !actions.isEmpty()) {
      throw new IllegalArgumentException("A CudaPermission has no actions, but got: " + actions);
    }
  }
}
