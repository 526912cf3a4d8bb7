// The result of a segment's reduction.

void store_total(u64 segment, Total total) {
  const Item whole = after_init(total.value);
  Out_store(segment, 0u, choose(total.present, Finish_apply(whole, whole, segment), Empty_at(0ul, 0u)));
}
