plugins {
    id("cudajvm.kotlin")
    application
}

dependencies {
    implementation(project(":kotlin"))
    implementation(project(":micrometer"))
    implementation(libs.ktor.content.negotiation)
    implementation(libs.ktor.json)
    implementation(libs.ktor.server.cio)
    implementation(libs.micrometer.prometheus)
    runtimeOnly(project(":emulator"))
    runtimeOnly(libs.slf4j.simple)
    testImplementation(project(":emulator"))
}

application { mainClass = "dev.cudajvm.service.MainKt" }
