import dev.cudajvm.gradle.PackedJars
import dev.cudajvm.gradle.PackedRuntime
import dev.cudajvm.gradle.Workspace

plugins { id("cudajvm.java") }

val parts = configurations.create("parts") { isCanBeConsumed = false }

dependencies {
    implementation(project(":core"))
    implementation(libs.junit.launcher)
    val all = "core emulator kotlin micrometer cli examples service suite bench".split(" ")
    for (name in providers.gradleProperty("projects").orNull?.split(",") ?: all) {
        parts(project(":$name", "bundlePart"))
    }
}

val runtimes =
    providers.gradleProperty("jdks").getOrElse("17,25").split(",").mapNotNull { release ->
        Workspace.findJdk(project, release.toInt()).orElse(null)?.let { launcher ->
            tasks.register<PackedRuntime>("packJre$release") {
                jdk = launcher
                modules =
                    listOf(
                        "java.logging",
                        "java.naming",
                        "java.net.http",
                        "java.sql",
                        "jdk.compiler",
                        "jdk.management",
                        "jdk.jfr",
                        "jdk.unsupported",
                        "jdk.zipfs",
                    )
                archive = layout.buildDirectory.file("packed/jre$release.tar.xz")
            }
        }
    }

val thirdParty =
    tasks.register<PackedJars>("packThirdParty") {
        jars.from(parts.asFileTree.matching { include("third-party/*") })
        archive = layout.buildDirectory.file("packed/third-party.tar.xz")
    }

tasks.register<Sync>("gpuBundle") {
    group = "build"
    description = "Packs all that a host with only an NVIDIA driver needs to run the tests."
    from(runtimes, thirdParty)
    from(parts) { exclude("third-party/") }
    from(tasks.jar) { rename { "runner.jar" } }
    from("run") { filePermissions { unix("755") } }
    filesMatching("extras/**") { permissions { unix("755") } }
    into(layout.settingsDirectory.dir("build/gpu-bundle"))
    duplicatesStrategy = DuplicatesStrategy.EXCLUDE
    doLast {
        val mebibytes = destinationDir.walk().sumOf { it.length() } / 1048576.0
        logger.quiet("$destinationDir: %.1f MiB".format(mebibytes))
        check(mebibytes <= 55) { "The bundle is over 55 MiB. -Pjdks=17 packs one runtime." }
    }
}
