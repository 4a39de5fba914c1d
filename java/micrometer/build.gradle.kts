plugins { id("cudajvm.library") }

description = "Micrometer metrics for GPUs and for cudajvm's allocations."

dependencies {
    api(project(":core"))
    api(libs.micrometer.core)
    testImplementation(project(":emulator"))
    // Only the text format is needed; the protobuf one would add 2 MB to the GPU bundle.
    testImplementation(libs.micrometer.prometheus) {
        exclude(module = "prometheus-metrics-exposition-formats")
    }
    testRuntimeOnly(libs.prometheus.text)
}

// Micrometer has no module descriptor of its own to require.
tasks.jar { manifest.attributes("Automatic-Module-Name" to "dev.cudajvm.micrometer") }
