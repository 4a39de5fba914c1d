package dev.cudajvm.gradle;

import org.gradle.api.Plugin;
import org.gradle.api.Project;
import org.jetbrains.kotlin.gradle.dsl.JvmTarget;
import org.jetbrains.kotlin.gradle.dsl.KotlinJvmCompilerOptions;
import org.jetbrains.kotlin.gradle.dsl.KotlinJvmExtension;

/** {@code cudajvm.kotlin}: Kotlin for Java 17, with {@code @Serializable} and no warnings. */
public final class KotlinConventions implements Plugin<Project> {
  @Override
  public void apply(Project project) {
    project.getPluginManager().apply(JavaConventions.class);
    project.getPluginManager().apply("org.jetbrains.kotlin.jvm");
    KotlinJvmCompilerOptions options =
        project.getExtensions().getByType(KotlinJvmExtension.class).getCompilerOptions();
    options.getJvmTarget().set(JvmTarget.JVM_17);
    options.getAllWarningsAsErrors().set(true);
    options.getFreeCompilerArgs().add("-Xjdk-release=17");
    project
        .getDependencies()
        .add(
            "kotlinCompilerPluginClasspath",
            Workspace.library(project, "kotlin-serialization-compiler"));
  }
}
