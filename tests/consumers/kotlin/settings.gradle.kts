pluginManagement { repositories { mavenCentral() } }

rootProject.name = "squares"
