plugins {
    id("cudajvm.kotlin")
    application
}

dependencies {
    implementation(project(":core"))
    implementation(project(":emulator"))
    implementation(project(":kotlin"))
}

application { mainClass = "dev.cudajvm.examples.Demo" }

tasks.register<JavaExec>("demo") {
    group = "application"
    description = "Runs kernels on the GPU, or on the emulator where there is none."
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = application.mainClass
}

// A test checks that the README shows the examples as they are.
tasks.processTestResources {
    from(layout.settingsDirectory.file("README.md"))
    from(files("src/main/java", "src/main/kotlin")) { include("**/Saxpy*") }
}
