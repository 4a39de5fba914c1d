import dev.cudajvm.gradle.CargoLibrary

plugins {
    id("cudajvm.library")
    id("cudajvm.native")
}

description = "A CUDA device that runs PTX on the CPU, for tests on machines with no GPU."

dependencies { api(project(":core")) }

tasks.withType<CargoLibrary>().configureEach {
    crate = "cudajvm-emulator"
    library = "cudajvm_emulator"
    madeFrom("ptx", "interpreter", "emulator")
}
