plugins {
    id("cudajvm.kotlin")
    application
}

dependencies {
    implementation(project(":kotlin"))
    implementation(project(":micrometer"))
    implementation(libs.ktor.server.cio)
    implementation(libs.micrometer.prometheus)
    implementation(libs.serialization.json)
    runtimeOnly(project(":emulator"))
    runtimeOnly(libs.slf4j.simple)
}

application { mainClass = "dev.cudajvm.service.MainKt" }

tasks.processResources { from("../src/main/resources/saxpy.ptx") }
