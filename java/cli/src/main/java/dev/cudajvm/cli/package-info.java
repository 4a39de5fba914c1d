/** The {@code cudajvm} command line. Its interface is the commands; nothing here is a Java API. */
@NullMarked
package dev.cudajvm.cli;

import org.jspecify.annotations.NullMarked;
