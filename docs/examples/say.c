#include <stdio.h>
#include "phones.h"

int main(int argc, char **argv) {
  for (int word = 1; word < argc; word++) {
    const char *phones[64];
    int count = phones_transcribe(argv[word], phones, 64);
    printf("%s:", argv[word]);
    for (int n = 0; n < count && n < 64; n++) printf(" %s", phones[n]);
    printf("\n");
  }
  return 0;
}
