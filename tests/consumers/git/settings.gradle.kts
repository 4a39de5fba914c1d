sourceControl {
    gitRepository(uri(providers.gradleProperty("cudajvm.git").get())) {
        producesModule("dev.cudajvm:cudajvm")
        producesModule("dev.cudajvm:cudajvm-emulator")
    }
}

rootProject.name = "squares"
