package com.ibm.cuda;

import com.ibm.cuda.internal.device.Borrowed;
import com.ibm.cuda.internal.device.Context;
import com.ibm.cuda.internal.device.LoadedModule;
import com.ibm.cuda.internal.device.Owner;
import com.ibm.cuda.internal.jni.JitOutputs;
import com.ibm.cuda.internal.jni.Native;
import com.ibm.cuda.internal.memory.Region;
import com.ibm.cuda.internal.support.StackRoom;
import com.ibm.cuda.internal.support.Trace;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * PTX, a cubin or a fatbin, loaded onto a device. Close it when you are done; its kernels and
 * globals end with it.
 *
 * <p>PTX may be UTF-8 or, with a byte-order mark, UTF-16, and needs no final zero. If its version
 * is newer than the driver's, it is loaded as the driver's version. An image may have at most 1
 * GiB. When loading fails, the exception names the cause and carries the compiler's log.
 *
 * <p>Look-ups take a symbol's exact name, and give the same object each time.
 */
public final class CudaModule implements AutoCloseable {
  /**
   * A plain map from a device and a key to a module. It has no lock, and never loads or unloads.
   */
  public static final class Cache {
    private record Key(@Nullable CudaDevice device, @Nullable Object key) {}

    private final Map<Key, @Nullable CudaModule> modules = new HashMap<>();

    /** Makes an empty cache. */
    public Cache() {}

    /** {@return the module stored for this device and key, or null} */
    public @Nullable CudaModule get(@Nullable CudaDevice device, @Nullable Object key) {
      return modules.get(new Key(device, key));
    }

    /** Stores a module, and returns the one that it replaces, or null. */
    public @Nullable CudaModule put(
        @Nullable CudaDevice device, @Nullable Object key, @Nullable CudaModule module) {
      return modules.put(new Key(device, key), module);
    }
  }

  private interface Finder<T> {
    T find(long module, String symbol) throws CudaException;
  }

  final Owner<LoadedModule> owner;

  /** The symbols that C++ name expressions stand for. */
  private final Map<String, String> aliases;

  private final Map<String, CudaFunction> functions = new ConcurrentHashMap<>();
  private final Map<String, CudaGlobal> globals = new ConcurrentHashMap<>();
  private final Map<String, CudaSurface> surfaces = new ConcurrentHashMap<>();
  private final Map<String, CudaTexture> textures = new ConcurrentHashMap<>();

  /** Loads an image. */
  public CudaModule(CudaDevice device, byte[] image) throws CudaException {
    this(device, image, null, Map.of());
  }

  /** Loads an image with options, which may be null. */
  public CudaModule(CudaDevice device, byte[] image, @Nullable CudaJitOptions options)
      throws CudaException {
    this(device, image, options, Map.of());
  }

  /** Loads the content of a stream, and closes the stream. */
  public CudaModule(CudaDevice device, InputStream input) throws CudaException, IOException {
    this(device, input, null);
  }

  /** Loads the content of a stream with options, which may be null, and closes the stream. */
  public CudaModule(CudaDevice device, InputStream input, @Nullable CudaJitOptions options)
      throws CudaException, IOException {
    this(permitted(device), Images.read(input), options);
  }

  /** Loads a file. */
  public CudaModule(CudaDevice device, Path file) throws CudaException, IOException {
    this(device, file, null);
  }

  /** Loads a file with options, which may be null. */
  public CudaModule(CudaDevice device, Path file, @Nullable CudaJitOptions options)
      throws CudaException, IOException {
    this(permitted(device), Images.read(file), options);
  }

  CudaModule(
      CudaDevice device,
      byte[] image,
      @Nullable CudaJitOptions options,
      Map<String, String> aliases)
      throws CudaException {
    permitted(device);
    Images.checked(image);
    Context context = device.context();
    CudaJitOptions chosen = options == null ? new CudaJitOptions() : options;
    JitOutputs outputs = chosen.newOutputs();
    Trace.Span span = Trace.load(context.device.ordinal, image.length);
    try {
      this.owner = Owner.of(LoadedModule.load(context, image, chosen.encode(), outputs));
    } finally {
      chosen.publish(outputs);
      span.finish();
    }
    this.aliases = aliases;
  }

  /**
   * {@return a module loaded from a resource on the class path}
   *
   * @param device the device to load it onto
   * @param owner the class whose {@link Class#getResourceAsStream} finds it
   * @param name its name, relative to that class's package unless it starts with a slash
   * @throws IOException saying where it was sought, if it is not there
   */
  public static CudaModule fromResource(CudaDevice device, Class<?> owner, String name)
      throws CudaException, IOException {
    InputStream input = owner.getResourceAsStream(name);
    if (input == null) {
      String folder =
          owner.getPackageName().isEmpty()
              ? "/"
              : "/" + owner.getPackageName().replace('.', '/') + "/";
      throw new FileNotFoundException(
          "There is no resource %s beside %s. A name without a leading slash is relative to the class's package, and a named module must open that package to openj9.cuda."
              .formatted(name.startsWith("/") ? name : folder + name, owner.getName()));
    }
    return new CudaModule(device, input);
  }

  /** {@return the module's kernels, ordered by name} */
  public List<CudaSignature> getKernels() throws CudaException {
    try (Borrowed<LoadedModule> module = owner.borrow()) {
      return CudaSignature.ofRows(Native.moduleKernels(module.get().handle), 0);
    }
  }

  /**
   * {@return the kernel of this name}
   *
   * @throws CudaException listing the module's kernels, if there is none
   */
  public CudaFunction getFunction(String name) throws CudaException {
    return lookUp(
        functions,
        name,
        (module, symbol) -> new CudaFunction(owner, Native.moduleFunction(module, symbol), name));
  }

  /** {@return the global variable of this name} */
  public CudaGlobal getGlobal(String name) throws CudaException {
    return lookUp(
        globals,
        name,
        (module, symbol) -> {
          Native.moduleGlobal(module, symbol);
          return new CudaGlobal();
        });
  }

  /**
   * {@return the memory of a {@code __device__} or {@code __constant__} variable} Like a slice, it
   * needs no closing, and it ends with the module.
   */
  public CudaBuffer getGlobalBuffer(String name) throws CudaException {
    String symbol = symbol(name);
    try (Borrowed<LoadedModule> module = owner.borrow()) {
      long[] range = Native.moduleGlobal(module.get().handle, symbol);
      return new CudaBuffer(Region.within(owner, range[0], range[1]));
    }
  }

  /** {@return the surface reference of this name} */
  public CudaSurface getSurface(String name) throws CudaException {
    return lookUp(
        surfaces,
        name,
        (module, symbol) -> {
          Native.moduleRequireSurface(module, symbol);
          return new CudaSurface();
        });
  }

  /** {@return the texture reference of this name} */
  public CudaTexture getTexture(String name) throws CudaException {
    return lookUp(
        textures,
        name,
        (module, symbol) -> {
          Native.moduleRequireTexture(module, symbol);
          return new CudaTexture();
        });
  }

  /** The same as {@link #close}. */
  public void unload() throws CudaException {
    close();
  }

  /**
   * Waits for the queued work that uses the module, and unloads it. On a busy device the unloading
   * itself is put off until a lull, or the next load outside a graph capture.
   */
  @Override
  public void close() throws CudaException {
    StackRoom.require();
    owner.close();
  }

  /** {@return a description with the device's number} */
  @Override
  public String toString() {
    return owner.toString();
  }

  private static CudaDevice permitted(CudaDevice device) {
    Permissions.check("loadModule");
    return device;
  }

  private String symbol(String name) {
    return aliases.getOrDefault(Objects.requireNonNull(name, "name"), name);
  }

  private <T> T lookUp(Map<String, T> known, String name, Finder<T> finder) throws CudaException {
    String symbol = symbol(name);
    try (Borrowed<LoadedModule> module = owner.borrow()) {
      T found = known.get(symbol);
      if (found != null) {
        return found;
      }
      T made = finder.find(module.get().handle, symbol);
      return Objects.requireNonNullElse(known.putIfAbsent(symbol, made), made);
    }
  }
}
