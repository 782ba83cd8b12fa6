enum { MODEL_COMPARE, MODEL_AMONG, MODEL_SWITCH, MODEL_WORDS, MODEL_FORK, MODEL_REFUSE, MODEL_SUM };

/* Return the place among a question's keys of a text, or -1. */
static inline long MODEL_find(long node, const char *text) {
  long first = MODEL_key_starts[node], low = 0, high = MODEL_key_counts[node];
  while (low < high) {
    long middle = (low + high) / 2;
    const unsigned char *key = MODEL_texts + MODEL_text_starts[MODEL_keys[first + middle]];
    const char *at = text;
    int order;
    while (*key && *key == (unsigned char)*at) key++, at++;
    order = *key - (unsigned char)*at;
    if (order == 0) return middle;
    if (order < 0) low = middle + 1;
    else high = middle;
  }
  return -1;
}

/* Return what the character at *text becomes when a text is cut into words, or NULL if it stays
   as it is. Move past it. */
static inline const char *MODEL_respell(const char **text, int is_first) {
  const unsigned char *at = (const unsigned char *)*text;
  long code = *at++, low = 0, high = MODEL_respelled;
  int more = (code >= 0xC0) + (code >= 0xE0) + (code >= 0xF0);
  if (more) code &= 0x3F >> more;
  for (; more && (*at & 0xC0) == 0x80; more--) code = code << 6 | (*at++ & 0x3F);
  *text = (const char *)at;
  if (high && code == 0x3A3 && !is_first && (*at & 0xFE) != 0xCE && ((*at | 32) < 'a' || (*at | 32) > 'z'))
    return "\317\202"; /* a capital sigma that no Greek or Latin letter follows ends its word */
  while (low < high) {
    long middle = (low + high) / 2;
    if (MODEL_characters[middle] == code) return (const char *)MODEL_texts + MODEL_spellings[middle];
    if (MODEL_characters[middle] < code) low = middle + 1;
    else high = middle;
  }
  return NULL;
}

/* Return whether a text has one of a question's words. */
static inline int MODEL_has_word(long node, const char *text) {
  char word[MODEL_longest + 2];
  long length = 0; /* one more than the longest key stands for any longer word */
  for (;;) {
    const char *start = text, *at = *text ? MODEL_respell(&text, length == 0) : " ", *end = text;
    if (at) for (end = at; *end;) end++;
    for (at = at ? at : start; at < end; at++) {
      if (*at != ' ') {
        if (length <= MODEL_longest) word[length++] = *at;
        continue;
      }
      word[length] = 0;
      if (length && MODEL_find(node, word) >= 0) return 1;
      length = 0;
    }
    if (!*start) return 0;
  }
}

/* Return which of a question's moves a value takes. */
static inline long MODEL_answer(long node, const MODEL_value *value) {
  const char *text = value->text;
  if (MODEL_asks[node] == MODEL_COMPARE) {
    double cut = MODEL_numbers[MODEL_keys[MODEL_key_starts[node]]];
    return (value->number < cut) + 2 * (value->number >= cut) + (value->number > cut);
  }
  if (!text) return 0;
  if (MODEL_asks[node] == MODEL_SWITCH) return 2 + MODEL_find(node, text);
  if (MODEL_asks[node] == MODEL_AMONG) return 1 + (MODEL_find(node, text) >= 0);
  return 1 + MODEL_has_word(node, text);
}

/* Follow values to a leaf, a refusal, a sum, or a fork: a test that has no branch for its value. */
static inline long MODEL_descend(long node, const MODEL_value values[]) {
  while (node < MODEL_first_leaf && MODEL_asks[node] < MODEL_FORK) {
    long move = MODEL_answer(node, &values[MODEL_subjects[node]]);
    node = MODEL_moves[MODEL_move_starts[node] + move];
  }
  return node;
}

/* Make shares add up to 1, with the label's at least `lead` times any other. */
static inline void MODEL_lift(double shares[], int label, double lead) {
  double total = 0;
  int place;
  for (place = 0; place < MODEL_n_classes; place++)
    if (place != label && lead * shares[place] > shares[label]) shares[label] = lead * shares[place];
  if (shares[label] <= 0) shares[label] = 1;
  for (place = 0; place < MODEL_n_classes; place++) total += shares[place];
  for (place = 0; place < MODEL_n_classes; place++) shares[place] /= total;
}

/* Add a leaf's weighted shares. If smoothed, it takes a part from its parent, and so on upwards. */
static inline void MODEL_add_leaf(long leaf, int is_smoothed, double weight, double sums[]) {
  double shares[MODEL_n_classes] = {0}, part = 1;
  int label = MODEL_labels[leaf];
  long place;
  for (;; leaf = MODEL_parents[leaf]) {
    long first = MODEL_weight_starts[leaf], end = MODEL_weight_starts[leaf + 1];
    double prior = is_smoothed ? MODEL_numbers[MODEL_priors[leaf]] : 0, total = prior;
    for (place = first; place < end; place++) total += MODEL_numbers[MODEL_weights[place]];
    if (prior <= 0 && part < MODEL_least) part = MODEL_least;
    for (place = first; place < end; place++)
      shares[MODEL_weighed[place]] += part * MODEL_numbers[MODEL_weights[place]] / total;
    if (prior <= 0) break;
    part = part * prior / total;
  }
  for (place = 0; is_smoothed && place < MODEL_n_classes; place++)
    if (shares[place] > 0 && shares[place] < MODEL_least) shares[place] = MODEL_least;
  MODEL_lift(shares, label, is_smoothed ? MODEL_lead : 1);
  for (place = 0; place < MODEL_n_classes; place++) sums[place] += weight * shares[place];
}

/* Add the shares of the leaves that values reach, and return whether they are smoothed. A fork's
   largest branch comes last, so calls nest at most log2(nodes) deep. */
static inline int MODEL_blend(long node, const MODEL_value values[], int may_smooth, double part,
                              double sums[]) {
  while ((node = MODEL_descend(node, values)) < MODEL_first_leaf) {
    long move = MODEL_move_starts[node], key = MODEL_key_starts[node];
    long last = key + MODEL_key_counts[node] - 1;
    for (; key < last; key++, move++)
      MODEL_blend(MODEL_moves[move], values, may_smooth, part * MODEL_numbers[MODEL_keys[key]], sums);
    part *= MODEL_numbers[MODEL_keys[key]];
    node = MODEL_moves[move];
  }
  may_smooth = may_smooth && MODEL_numbers[MODEL_priors[node - MODEL_first_leaf]] > 0;
  MODEL_add_leaf(node - MODEL_first_leaf, may_smooth, part, sums);
  return may_smooth;
}

/* Add the points of a sum's terms to totals, and return the first class with the highest. */
static inline int MODEL_add_up(long node, const MODEL_value values[], double totals[]) {
  long first = MODEL_subjects[node], key = MODEL_key_starts[node], best = first, term, place;
  for (term = 0; term < (long)MODEL_numbers[MODEL_keys[key + 1]]; term++) {
    long leaf = MODEL_descend(MODEL_moves[MODEL_move_starts[node] + term], values) - MODEL_first_leaf;
    for (place = MODEL_weight_starts[leaf]; place < MODEL_weight_starts[leaf + 1]; place++)
      totals[MODEL_weighed[place]] += MODEL_numbers[MODEL_weights[place]];
  }
  for (place = first; place < first + (long)MODEL_numbers[MODEL_keys[key]]; place++)
    if (totals[MODEL_keys[place]] > totals[MODEL_keys[best]] + MODEL_tolerance) best = place;
  return MODEL_keys[best];
}

/* Return the place in MODEL_classes of a most probable class, or -1 for a key that has no model. */
static inline int MODEL_predict(const MODEL_value values[]) {
  long node = MODEL_descend(MODEL_root, values);
  (void)MODEL_features, (void)MODEL_classes; /* a program need not use them */
  if (node >= MODEL_first_leaf) return MODEL_labels[node - MODEL_first_leaf];
  if (MODEL_can_add && MODEL_asks[node] == MODEL_SUM) {
    double totals[MODEL_n_classes] = {0};
    return MODEL_add_up(node, values, totals);
  }
  if (MODEL_can_fork && MODEL_asks[node] == MODEL_FORK) {
    double shares[MODEL_n_classes] = {0}, best = 0;
    long place, tie = MODEL_subjects[node];
    MODEL_blend(node, values, 0, 1, shares);
    for (place = 0; place < MODEL_n_classes; place++)
      if (shares[place] > best) best = shares[place];
    while (shares[MODEL_keys[tie]] < best - MODEL_tolerance) tie++;
    return MODEL_keys[tie];
  }
  return -1;
}

/* For records. */
/* Fill in a probability for each of MODEL_classes. All are 0 for a key that has no model. */
static inline void MODEL_predict_proba(const MODEL_value values[], double probabilities[]) {
  long place, node = MODEL_descend(MODEL_root, values);
  int label;
  for (place = 0; place < MODEL_n_classes; place++) probabilities[place] = 0;
#if MODEL_ADDS /* exp needs the maths library, which other models do without */
  if (node < MODEL_first_leaf && MODEL_asks[node] == MODEL_SUM) {
    double totals[MODEL_n_classes] = {0};
    label = MODEL_add_up(node, values, totals);
    for (place = 0; place < (long)MODEL_numbers[MODEL_keys[MODEL_key_starts[node]]]; place++) {
      int own = MODEL_keys[MODEL_subjects[node] + place];
      probabilities[own] = exp(totals[own] - totals[label]);
    }
    MODEL_lift(probabilities, label, 1);
    return;
  }
#endif
  label = MODEL_predict(values);
  if (label >= 0 && MODEL_blend(node, values, 1, 1, probabilities))
    MODEL_lift(probabilities, label, MODEL_lead);
}
/* For sequences. */
enum { MODEL_ITEM, MODEL_LABEL, MODEL_SEEN, MODEL_START, MODEL_END };

/* An entry is a key and its members, each a string. There is an entry for each class, then for each
   spelling, then for each patched word. */
static inline const char *MODEL_entry(long entry) {
  return (const char *)MODEL_entries + MODEL_entry_starts[entry];
}

static inline const char *MODEL_next(const char *text) { return text + strlen(text) + 1; }

#if MODEL_LETTERS
/* A stretch of a word in the model's own letters, so that a word may have any length. */
typedef struct { const char *word; long first; char letters[MODEL_span][5]; } MODEL_sequence;

/* Return the entry among some whose key is so many bytes of a text, or -1. */
static inline long MODEL_look_up(long low, long high, const char *text, size_t length) {
  while (low < high) {
    long middle = (low + high) / 2;
    int order = strncmp(MODEL_entry(middle), text, length);
    if (order == 0 && !MODEL_entry(middle)[length]) return middle;
    if (order < 0) low = middle + 1;
    else high = middle;
  }
  return -1;
}

/* Return the bytes in the first few characters of a text. */
static inline size_t MODEL_bytes(const char *text, int count) {
  size_t length = 0, start;
  for (; count && text[length]; count--)
    for (start = length++; length < start + 4 && (text[length] & 0xC0) == 0x80;) length++;
  return length;
}

/* Read the stretch that starts at a letter, and return how many letters the whole word has. */
static inline long MODEL_read(MODEL_sequence *word, long first) {
  const char *at = word->word, *letter, *end;
  long count = 0, entry;
  int n;
  memset(word->letters, 0, sizeof word->letters);
  for (word->first = first; *at; at += MODEL_bytes(at, n + 1)) {
    for (n = 4, entry = -1; n && entry < 0; n--)
      entry = MODEL_look_up(MODEL_n_classes, MODEL_first_patch, at, MODEL_bytes(at, n));
    letter = entry < 0 ? at : MODEL_next(MODEL_entry(entry));
    end = entry < 0 ? at + MODEL_bytes(at, 1) : MODEL_entry(entry + 1) - 1;
    for (; letter < end; letter += MODEL_bytes(letter, 1), count++)
      if (count >= first && count < first + MODEL_span)
        memcpy(word->letters[count - first], letter, MODEL_bytes(letter, 1));
  }
  return count;
}
#else
typedef const MODEL_value MODEL_sequence;
#endif

/* Label each item in turn. Keep the first `room` labels, and return how many there are. */
static inline int MODEL_label(MODEL_sequence *items, long length, const char *labels[], int room) {
  MODEL_value values[MODEL_n_features];
  char seen[MODEL_most_seen] = "", is_seen[MODEL_n_classes] = {0};
  int chosen[MODEL_history + 1] = {0}, count = 0, n, label;
  long step;
  for (step = 0; step < length; step++) {
    long place = MODEL_reverse ? length - 1 - step : step;
    const char *first, *end, *at;
#if MODEL_LETTERS
    if (place - MODEL_width < items->first || place + MODEL_width >= items->first + MODEL_span)
      MODEL_read(items, place - MODEL_span / 2);
#endif
    for (n = 0; n < MODEL_n_features; n++) {
      long other = place + MODEL_steps[n] - MODEL_width - MODEL_history;
      int what = MODEL_sources[n], is_inside = other >= 0 && other < length;
      values[n].text = what == MODEL_SEEN ? seen : MODEL_is_padded[n] ? "" : NULL;
      values[n].number = is_inside ? (double)(what == MODEL_END ? length - 1 - place : place) : (double)NAN;
      if (is_inside && what == MODEL_LABEL)
        values[n].text = MODEL_classes[chosen[other % (MODEL_history + 1)]];
      if (is_inside && what == MODEL_ITEM)
#if MODEL_LETTERS
        values[n].text = items->letters[other - items->first];
#else
        values[n] = items[other * MODEL_n_columns + MODEL_column_of[n]];
#endif
    }
    if ((label = chosen[place % (MODEL_history + 1)] = MODEL_predict(values)) < 0) return -1;
    if (!is_seen[label]) strcat(seen, MODEL_entry(label));
    is_seen[label] = 1;
    first = MODEL_next(MODEL_entry(label)), end = MODEL_entry(label + 1);
    for (n = 0, at = first; at < end; at = MODEL_next(at)) n++;
    if (MODEL_reverse && n < room) /* make way for them at the front */
      memmove(labels + n, labels, sizeof *labels * (size_t)(count < room - n ? count : room - n));
    for (n = MODEL_reverse ? 0 : count, at = first; at < end; at = MODEL_next(at), n++, count++)
      if (n < room) labels[n] = at;
  }
  return count;
}

#if MODEL_LETTERS
/* The word is UTF-8. Writes up to `room` labels, and returns how many the word has. */
static inline int MODEL_transcribe(const char *word, const char *labels[], int room) {
  MODEL_sequence letters;
  char spelled[4 * MODEL_span + 1] = "";
  long length, entry = MODEL_look_up(MODEL_first_patch, MODEL_n_entries, word, strlen(word));
  int n;
  letters.word = word;
  length = MODEL_read(&letters, -MODEL_width);
  for (n = 0; n < MODEL_span; n++) strcat(spelled, letters.letters[n]);
  if (entry < 0) entry = MODEL_look_up(MODEL_first_patch, MODEL_n_entries, spelled, strlen(spelled));
  if (entry < 0) return MODEL_label(&letters, length, labels, room);
  for (n = 0, word = MODEL_entry(entry); (word = MODEL_next(word)) < MODEL_entry(entry + 1); n++)
    if (n < room) labels[n] = word;
  return n;
}
#else
/* Each of `count` items has a value for each of MODEL_columns, in that order. Writes up to `room`
   labels, and returns how many there are, or -1 for a key that has no model. */
static inline int MODEL_transcribe(const MODEL_value items[], int count, const char *labels[], int room) {
  (void)MODEL_columns;
  return MODEL_label(items, count, labels, room);
}
#endif
