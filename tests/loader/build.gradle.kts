import dev.cudajvm.gradle.Workspace

plugins { id("cudajvm.java") }

dependencies {
    implementation(project(":core"))
    implementation(project(":emulator"))
    implementation(libs.assertj)
}

tasks.processResources { from("../consumers/common/src/main/resources/square.ptx") }

tasks.test {
    // The tests hand this jar on, with its resources.
    classpath = files(tasks.jar) + classpath
    Workspace.findJdk(project, 25).ifPresent {
        systemProperty("cudajvm.test.java25", it.executablePath.asFile.path)
    }
}
