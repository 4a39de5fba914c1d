plugins {
    id("cudajvm.java")
    application
}

dependencies {
    implementation(project(":core"))
    implementation(libs.jmh.core)
    annotationProcessor(libs.jmh.generator)
    runtimeOnly(project(":emulator"))
}

// JMH's processor leaves annotations unclaimed, which javac would warn about.
tasks.compileJava { options.compilerArgs.add("-Xlint:-processing") }

application { mainClass = "org.openjdk.jmh.Main" }
