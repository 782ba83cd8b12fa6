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
      shares[MODEL_weight_classes[place]] += part * MODEL_numbers[MODEL_weights[place]] / total;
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

/* Return the place in MODEL_classes of a most probable class, or -1 for a key that has no model. */
static inline int MODEL_predict(const MODEL_value values[]) {
  long node = MODEL_descend(MODEL_root, values);
  (void)MODEL_features, (void)MODEL_classes; /* a program need not use them */
  if (node >= MODEL_first_leaf) return MODEL_labels[node - MODEL_first_leaf];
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

/* Fill in a probability for each of MODEL_classes. All are 0 for a key that has no model. */
static inline void MODEL_predict_proba(const MODEL_value values[], double probabilities[]) {
  int place, label = MODEL_predict(values);
  for (place = 0; place < MODEL_n_classes; place++) probabilities[place] = 0;
  if (label >= 0 && MODEL_blend(MODEL_root, values, 1, 1, probabilities))
    MODEL_lift(probabilities, label, MODEL_lead);
}
