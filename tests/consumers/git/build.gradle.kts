plugins { application }

dependencies {
    implementation("dev.cudajvm:cudajvm") { version { branch = "main" } }
    runtimeOnly("dev.cudajvm:cudajvm-emulator") { version { branch = "main" } }
}

application {
    mainClass = "example.Squares"
    applicationDefaultJvmArgs = listOf("-Dcudajvm.driver=emulator")
}
