dependencyResolutionManagement { repositories { mavenCentral() } }

rootProject.name = "cudajvm-build"

fun includeFrom(vararg directories: String) = directories.forEach {
    val name = it.substringAfterLast('/')
    include(name)
    project(":$name").projectDir = file(it)
}

includeFrom("java/core", "java/emulator", "java/kotlin", "java/micrometer")

if (gradle.parent == null) {
    includeFrom("java/cli", "examples", "examples/service")
    includeFrom("tests/suite", "tests/loader", "tests/consumers", "tests/bench", "tests/bundle")
    if (providers.gradleProperty("cudajvm.release").isPresent) {
        includeFrom("examples/spark")
    }
} else {
    // Another build depends on these sources. Gradle matches a dependency by a project's name, not
    // by what it publishes, so each library gets a stand-in with its artifact's name.
    for (library in rootProject.children.map { it.name }) {
        val artifact = if (library == "core") "cudajvm" else "cudajvm-$library"
        include(artifact)
        project(":$artifact").projectDir = file("build/stand-ins/$artifact").apply { mkdirs() }
        gradle.lifecycle.beforeProject {
            if (name == artifact) {
                group = "dev.cudajvm"
                pluginManager.apply("java-library")
                dependencies.add("api", project(":$library"))
            }
        }
    }
}
