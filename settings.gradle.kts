pluginManagement {
    includeBuild("gradle/plugins")
    repositories { mavenCentral() }
}

dependencyResolutionManagement { repositories { mavenCentral() } }

rootProject.name = "cudajvm-build"

fun includeFrom(vararg directories: String) = directories.forEach {
    val name = it.substringAfterLast('/')
    include(name)
    project(":$name").projectDir = file(it)
}

includeFrom("java/core", "java/emulator", "java/kotlin", "java/micrometer", "java/cli")

includeFrom("examples", "examples/service", "tests/suite", "tests/bench", "tests/bundle")
