plugins { id("cudajvm.library") }

description = "Micrometer metrics for GPUs and for cudajvm's allocations."

dependencies {
    api(project(":core"))
    api(libs.micrometer.core)
    testImplementation(project(":emulator"))
    testImplementation(libs.micrometer.prometheus)
}

// Micrometer has no module descriptor of its own to require.
tasks.jar { manifest.attributes("Automatic-Module-Name" to "dev.cudajvm.micrometer") }
