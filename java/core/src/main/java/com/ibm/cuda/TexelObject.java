package com.ibm.cuda;

import com.ibm.cuda.internal.device.Borrowed;
import com.ibm.cuda.internal.device.Context;
import com.ibm.cuda.internal.device.Device;
import com.ibm.cuda.internal.device.Mark;
import com.ibm.cuda.internal.device.NativeObject;
import com.ibm.cuda.internal.device.Owner;
import com.ibm.cuda.internal.jni.TextureNative;
import com.ibm.cuda.internal.launch.Aggregate;
import com.ibm.cuda.internal.memory.OpaqueMemory;
import com.ibm.cuda.internal.memory.Region;
import com.ibm.cuda.internal.support.StackRoom;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a texture object and a surface object share. A launch borrows both the object and its
 * texels, so each outlives the launch, and they may be closed in any order.
 */
final class TexelObject {
  final Aggregate argument;
  private final Region<Handle> region;
  private final CudaTexels texels;

  private static final class Handle extends NativeObject {
    Handle(Context context, long handle, String kind) {
      super(context, handle, kind);
    }

    /** The same number means another object on another device. */
    @Override
    public boolean isVisibleTo(Device other) {
      return false;
    }

    /** Any work so far may have a handle that was given out. */
    @Override
    protected void beginRelease(List<Mark> work) {
      uses().markAll(work);
      if (isExposed()) {
        context.streams.markAll(work);
      }
    }
  }

  /** With no sampling it is a surface, whose texels are opaque. */
  TexelObject(String kind, CudaTexels texels, int @Nullable [] sampling) throws CudaException {
    StackRoom.requireToOpen();
    Context context = texels.region.context();
    long device = context.device.handle;
    long handle;
    try (Borrowed<?> memory = texels.region.borrow()) {
      handle =
          context.room.create(
              () ->
                  memory.get() instanceof OpaqueMemory opaque
                      ? TextureNative.objectOverOpaque(device, opaque.handle, sampling)
                      : TextureNative.objectOverPlain(
                          device,
                          texels.region.start,
                          texels.layout.numbers(),
                          texels.pitchBytes,
                          Objects.requireNonNull(sampling)));
    }
    long value = TextureNative.objectValue(handle);
    this.texels = texels;
    this.region = Region.whole(Owner.of(new Handle(context, handle, kind)), value, 0);
    this.argument = new Aggregate("a " + kind, Long.BYTES, new long[] {value});
    argument.refer(region);
    texels.referFrom(argument);
  }

  void addTo(CudaStruct struct) {
    region.requireOpen();
    struct.add(region.start);
    struct.aggregate.refer(region);
    texels.referFrom(struct.aggregate);
  }

  long expose() {
    region.expose();
    texels.region.expose();
    return region.start;
  }

  void close() throws CudaException {
    region.close();
  }

  @Override
  public String toString() {
    return region + " over " + texels.layout;
  }
}
