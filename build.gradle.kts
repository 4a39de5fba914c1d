plugins { id("cudajvm.workspace") }
