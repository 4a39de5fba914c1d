plugins {
    kotlin("jvm") version "2.4.21"
    application
}

repositories {
    exclusiveContent {
        forRepository { maven(property("cudajvm.repository")!!) }
        filter { includeGroup("dev.cudajvm") }
    }
    mavenCentral()
}

dependencies {
    implementation("dev.cudajvm:cudajvm-kotlin:${property("cudajvm.version")}")
    runtimeOnly("dev.cudajvm:cudajvm-emulator:${property("cudajvm.version")}")
}

application {
    mainClass = "MainKt"
    applicationDefaultJvmArgs = listOf("-Dcudajvm.driver=emulator")
}
