#include <stdio.h>
#include <string.h>
#include "phones.h"

/* Return where a feature looks: letter_m2 is two letters back, and letter_p1 is one ahead. */
static int offset(const char *feature) {
  char side;
  int distance;
  if (sscanf(feature, "letter_%c%d", &side, &distance) != 2) return 0;
  return side == 'm' ? -distance : distance;
}

int main(int argc, char **argv) {
  int offsets[phones_n_features];
  for (int n = 0; n < phones_n_features; n++) offsets[n] = offset(phones_features[n]);
  for (int word = 1; word < argc; word++) {
    int length = (int)strlen(argv[word]);
    printf("%s:", argv[word]);
    for (int at = 0; at < length; at++) {
      char letters[phones_n_features][2] = {{0}}; /* "" beyond the ends, as in windows */
      phones_value values[phones_n_features];
      for (int n = 0; n < phones_n_features; n++) {
        int place = at + offsets[n];
        if (place >= 0 && place < length) letters[n][0] = argv[word][place];
        values[n] = (phones_value){letters[n], NAN};
      }
      int phone = phones_predict(values);
      if (phone < 0) printf(" ?"); /* a letter that has no model */
      else if (strcmp(phones_classes[phone], "_") != 0) printf(" %s", phones_classes[phone]);
    }
    printf("\n");
  }
  return 0;
}
