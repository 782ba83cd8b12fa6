enum { MODEL_COMPARE, MODEL_AMONG, MODEL_SWITCH, MODEL_WORDS, MODEL_FORK, MODEL_REFUSE };

/* Return the place among a question's keys of the text that stops at `end` or NUL, or -1. */
static inline long MODEL_find(long node, const char *text, char end) {
  long first = MODEL_key_starts[node], low = 0, high = MODEL_key_counts[node];
  while (low < high) {
    long middle = (low + high) / 2;
    const unsigned char *key = MODEL_texts + MODEL_text_starts[MODEL_keys[first + middle]];
    const char *at = text;
    int order;
    while (*key && *at != end && *key == (unsigned char)*at) key++, at++;
    order = *key - (*at == end ? 0 : (unsigned char)*at);
    if (order == 0) return middle;
    if (order < 0) low = middle + 1;
    else high = middle;
  }
  return -1;
}

/* Return which of a question's moves a value takes. */
static inline long MODEL_answer(long node, const MODEL_value *value) {
  const char *text = value->text;
  if (MODEL_asks[node] == MODEL_COMPARE) {
    double cut = MODEL_numbers[MODEL_keys[MODEL_key_starts[node]]];
    return (value->number < cut) + 2 * (value->number >= cut) + (value->number > cut);
  }
  if (!text) return 0;
  if (MODEL_asks[node] == MODEL_SWITCH) return 2 + MODEL_find(node, text, 0);
  if (MODEL_asks[node] == MODEL_AMONG) return 1 + (MODEL_find(node, text, 0) >= 0);
  while (*text) {
    if (MODEL_find(node, text, ' ') >= 0) return 2;
    while (*text && *text++ != ' ') continue;
  }
  return 1;
}

/* Follow values to a leaf, a refusal, or a fork: a test that has no branch for its value. */
static inline long MODEL_descend(long node, const MODEL_value values[]) {
  while (node < MODEL_first_leaf && MODEL_asks[node] < MODEL_FORK) {
    long move = MODEL_answer(node, &values[MODEL_subjects[node]]);
    node = MODEL_moves[MODEL_move_starts[node] + move];
  }
  return node;
}

/* Add this part of the class shares below a node. Return the class of a leaf that gets the whole
   record, or -1. A fork's largest branch comes last, so calls nest at most log2(nodes) deep. */
static inline int MODEL_blend(long node, double part, const MODEL_value values[], double shares[]) {
  int winner = -1;
  long leaf, place;
  while ((node = MODEL_descend(node, values)) < MODEL_first_leaf) {
    long moves = MODEL_move_starts[node], keys = MODEL_key_starts[node];
    for (place = 0; place + 1 < (long)MODEL_key_counts[node]; place++) {
      double share = MODEL_numbers[MODEL_keys[keys + place]];
      int found = MODEL_blend(MODEL_moves[moves + place], part * share, values, shares);
      if (found >= 0) winner = found;
    }
    part *= MODEL_numbers[MODEL_keys[keys + place]];
    node = MODEL_moves[moves + place];
  }
  if (part >= 1) winner = MODEL_labels[node - MODEL_first_leaf];
  /* A smoothed leaf takes some of its shares from above. */
  for (leaf = node - MODEL_first_leaf; part > 0; leaf = MODEL_parents[leaf]) {
    long first = MODEL_weight_starts[leaf], end = MODEL_weight_starts[leaf + 1];
    double prior = MODEL_numbers[MODEL_priors[leaf]], total = prior;
    for (place = first; place < end; place++) total += MODEL_numbers[MODEL_weights[place]];
    for (place = first; place < end; place++)
      shares[MODEL_weight_classes[place]] += part * MODEL_numbers[MODEL_weights[place]] / total;
    part = part * prior / total;
  }
  return winner;
}

/* Fill MODEL_n_classes probabilities, in the order of MODEL_classes. All are 0 for a key that has
   no model. */
static inline void MODEL_predict_proba(const MODEL_value values[], double probabilities[]) {
  long node = MODEL_descend(MODEL_root, values);
  int place;
  for (place = 0; place < MODEL_n_classes; place++) probabilities[place] = 0;
  if (node >= MODEL_first_leaf || MODEL_asks[node] == MODEL_FORK)
    MODEL_blend(node, 1, values, probabilities);
}

/* Return the place in MODEL_classes of a most probable class, or -1 for a key that has no model. */
static inline int MODEL_predict(const MODEL_value values[]) {
  long node = MODEL_descend(MODEL_root, values);
  (void)MODEL_features, (void)MODEL_classes; /* a program need not use them */
  if (node >= MODEL_first_leaf) return MODEL_labels[node - MODEL_first_leaf];
  if (MODEL_can_fork && MODEL_asks[node] == MODEL_FORK) {
    double shares[MODEL_n_classes] = {0}, best = 0;
    long tie = MODEL_subjects[node];
    int place, winner = MODEL_blend(node, 1, values, shares);
    if (winner >= 0) return winner;
    for (place = 0; place < MODEL_n_classes; place++)
      if (shares[place] > best) best = shares[place];
    while (shares[MODEL_keys[tie]] < best - MODEL_tolerance) tie++;
    return MODEL_keys[tie];
  }
  return -1;
}
