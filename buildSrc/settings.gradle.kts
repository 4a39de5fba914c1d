// The build logic is in gradle/plugins. It comes in as buildSrc because Gradle allows no included
// build in a project that others depend on by its git URL.
rootProject.projectDir = file("../gradle/plugins")

dependencyResolutionManagement {
    repositories { mavenCentral() }
    versionCatalogs { create("libs") { from(files("../gradle/libs.versions.toml")) } }
}
