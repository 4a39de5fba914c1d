module example {
  requires openj9.cuda;
}
