const [COMPARE, AMONG, SWITCH, WORDS, FORK, REFUSE, SUM] = [0, 1, 2, 3, 4, 5, 6];
const FIRST_LEAF = ASKS.length;
const CODES = new Map(VALUES.map((value, code) => [keyOf(value), code]));

// Follow a record to a leaf, a sum, or a fork: a test that has no branch for its value.
function descend(node, record) {
  while (node < FIRST_LEAF && ASKS[node] !== FORK && ASKS[node] !== SUM) {
    node = MOVES[MOVE_STARTS[node] + answer(node, record)];
  }
  return node;
}

// Return which of a question's moves the record takes.
function answer(node, record) {
  const ask = ASKS[node];
  const feature = features[SUBJECTS[node]];
  if (!Object.prototype.hasOwnProperty.call(record, feature)) {
    throw new TypeError(`The record has no key "${feature}". Write null if it is unknown.`);
  }
  const cell = record[feature];
  if (ask === REFUSE) throw new RangeError(`There is no model for "${feature}" = ${cell}.`);
  if (cell === null || cell === undefined || Number.isNaN(cell)) return 0;
  if (ask === COMPARE) {
    const x = numberOf(DATED.includes(feature) ? timeOf(cell) : cell, feature);
    const cut = NUMBERS[KEYS[KEY_STARTS[node]]];
    return 1 + (x >= cut) + (x > cut);
  }
  if (ask === WORDS) return 1 + wordsOf(cell, feature).some((word) => find(node, word) >= 0);
  const place = find(node, cell);
  return ask === SWITCH ? 2 + place : 1 + (place >= 0);
}

// Return the place of a value among a question's keys, or -1.
function find(node, value) {
  const code = CODES.get(keyOf(value));
  let low = KEY_STARTS[node];
  let high = low + KEY_COUNTS[node];
  while (code !== undefined && low < high) {
    const middle = (low + high) >>> 1;
    if (KEYS[middle] === code) return middle - KEY_STARTS[node];
    if (KEYS[middle] < code) low = middle + 1;
    else high = middle;
  }
  return -1;
}

// Return the class of a leaf, or else the first best one of the blend, without smoothing.
function winner(node, record) {
  if (node >= FIRST_LEAF) return LABELS[node - FIRST_LEAF];
  const { shares } = blend(node, record, false);
  const best = shares.reduce((a, b) => Math.max(a, b));
  let tie = SUBJECTS[node];
  while (shares[KEYS[tie]] < best - TOLERANCE) tie++;
  return KEYS[tie];
}

// Return the class shares of the leaves that a record reaches, and whether they are smoothed.
function blend(start, record, maySmooth) {
  if (ASKS[start] === SUM) return { shares: addUp(start, record), isSmoothed: false };
  const shares = classes.map(() => 0);
  const pending = [[start, 1]];
  let isSmoothed = false;
  while (pending.length) {
    const [from, part] = pending.pop();
    const node = descend(from, record);
    if (node >= FIRST_LEAF) {
      isSmoothed = maySmooth && NUMBERS[PRIORS[node - FIRST_LEAF]] > 0;
      leafShares(node - FIRST_LEAF, isSmoothed).forEach((more, at) => (shares[at] += part * more));
      continue;
    }
    for (let place = 0; place < KEY_COUNTS[node]; place++) {
      const share = NUMBERS[KEYS[KEY_STARTS[node] + place]];
      pending.push([MOVES[MOVE_STARTS[node] + place], part * share]);
    }
  }
  return { shares, isSmoothed };
}

// Return the probabilities that the points of a sum's terms give.
function addUp(node, record) {
  const [nClasses, nTerms] = [0, 1].map((key) => NUMBERS[KEYS[KEY_STARTS[node] + key]]);
  const totals = classes.map(() => -Infinity);
  for (let place = 0; place < nClasses; place++) totals[KEYS[SUBJECTS[node] + place]] = 0;
  for (let term = 0; term < nTerms; term++) {
    const leaf = descend(MOVES[MOVE_STARTS[node] + term], record) - FIRST_LEAF;
    for (let place = WEIGHT_STARTS[leaf]; place < WEIGHT_STARTS[leaf + 1]; place++) {
      totals[WEIGHED[place]] += NUMBERS[WEIGHTS[place]];
    }
  }
  const best = totals.reduce((a, b) => Math.max(a, b));
  return lifted(totals.map((total) => Math.exp(total - best)), totals.indexOf(best), 1);
}

// A smoothed leaf takes a part of its shares from its parent, and so on upwards.
function leafShares(start, isSmoothed) {
  const shares = classes.map(() => 0);
  for (let leaf = start, part = 1; ; leaf = PARENTS[leaf]) {
    const [first, end] = [WEIGHT_STARTS[leaf], WEIGHT_STARTS[leaf + 1]];
    const prior = isSmoothed ? NUMBERS[PRIORS[leaf]] : 0;
    let total = prior;
    for (let place = first; place < end; place++) total += NUMBERS[WEIGHTS[place]];
    if (!prior) part = Math.max(part, LEAST);
    for (let place = first; place < end; place++) {
      shares[WEIGHED[place]] += (part * NUMBERS[WEIGHTS[place]]) / total;
    }
    if (!prior) break;
    part = (part * prior) / total;
  }
  if (!isSmoothed) return lifted(shares, LABELS[start], 1);
  return lifted(shares.map((share) => share && Math.max(share, LEAST)), LABELS[start], LEAD);
}

// Return shares that add up to 1, of which the label's is at least `lead` times any other.
function lifted(shares, label, lead) {
  const best = shares.reduce((a, b, place) => Math.max(a, place === label ? b : lead * b), 0);
  shares[label] = best || 1;
  const total = shares.reduce((a, b) => a + b);
  return shares.map((share) => share / total);
}

// Values are equal as in Python: true is 1, but "1" is not, and arrays go by their parts.
function keyOf(value) {
  if (typeof value === "string") return `'${value}`;
  if (Array.isArray(value)) return JSON.stringify(value.map(keyOf));
  if (typeof value === "boolean" || Number.isInteger(value)) return String(BigInt(value));
  if (typeof value === "number" || typeof value === "bigint") return String(value);
  throw new TypeError(`${value} is not a string, a number, a boolean or an array of them.`);
}

// A date is a Date, milliseconds since 1970, or an ISO string, which is in UTC unless it says.
function timeOf(cell) {
  if (typeof cell !== "string") return cell instanceof Date ? cell.getTime() : cell;
  if (!/^\d{4}-\d\d-\d\d($|[T ])/.test(cell)) return cell;
  return Date.parse(cell.replace(" ", "T") + (/^.{10}[T ][\d:.]+$/.test(cell) ? "Z" : ""));
}

function numberOf(cell, feature) {
  const isNumber = ["number", "boolean", "bigint"].includes(typeof cell);
  if (isNumber && Number.isFinite(Number(cell))) return Number(cell);
  throw new TypeError(`"${feature}" is numeric, but ${cell} is not a finite number.`);
}

// Tokens are kept as given. A string is lower-cased and cut at spaces and punctuation.
function wordsOf(cell, feature) {
  if (typeof cell === "string") return cell.toLowerCase().match(TOKEN) ?? [];
  const words = Array.isArray(cell) || cell instanceof Set ? [...cell] : [cell];
  if (words.every((word) => typeof word === "string")) return words;
  throw new TypeError(`"${feature}" is text, but ${cell} is not a string or an array of strings.`);
}

// For records.
/** Return a most probable class for an object of feature values; null is unknown. */
export function predict(record) {
  return classes[winner(descend(ROOT, record), record)];
}

/** Return an object with the probability of each class. */
export function predictProba(record) {
  const node = descend(ROOT, record);
  let { shares, isSmoothed } = blend(node, record, true);
  if (isSmoothed) shares = lifted(shares, winner(node, record), LEAD);
  return Object.fromEntries(classes.map((label, place) => [label, shares[place]]));
}
// For sequences.
const [ITEMS, REVERSE] = WINDOW;
const [RESPELLED, PATCHED] = [new Map(SPELLINGS), new Map(ENTRIES)];

/** Return the labels of a word, or of an array of values or objects. */
export function predict(sequence) {
  const isLetter = (item) => typeof item === "string" && [...item].length === 1;
  if (ITEMS === "letters" && sequence.every?.(isLetter)) sequence = sequence.join("");
  const isWord = typeof sequence === "string" && ITEMS === "letters";
  if (!isWord && !Array.isArray(sequence)) throw new TypeError(`Expected a sequence of ${ITEMS}.`);
  const items = isWord ? respelled([...sequence]) : sequence;
  const patch = isWord && (PATCHED.get(sequence) ?? PATCHED.get(items.join("")));
  if (patch) return [...patch];
  const [chosen, seen] = [items.map(() => 0), new Set()];
  for (let count = 0; count < items.length; count++) {
    const place = REVERSE ? items.length - 1 - count : count;
    const record = Object.create(null);
    for (const [name, what, key, step, isPadded] of SOURCES) {
      const at = place + step;
      if (at < 0 || at >= items.length) record[name] = isPadded ? "" : null;
      else if (what === "label") record[name] = classes[chosen[at]];
      else if (what !== "item") record[name] = { seen, start: at, end: items.length - 1 - at }[what];
      else if (ITEMS !== "dicts") record[name] = items[at];
      else if (key in items[at]) record[name] = items[at][key];
    }
    chosen[place] = winner(descend(ROOT, record), record);
    for (const token of RUNS[chosen[place]][1]) seen.add(token);
  }
  return chosen.flatMap((label) => RUNS[label][0]);
}

// Return a word in the model's own letters. The longest match is replaced at each place.
function respelled(given) {
  const letters = [];
  for (let at = 0, length; at < given.length; at += length) {
    length = [4, 3, 2].find((n) => RESPELLED.has(given.slice(at, at + n).join(""))) ?? 1;
    letters.push(...(RESPELLED.get(given.slice(at, at + length).join("")) ?? given[at]));
  }
  return letters;
}
