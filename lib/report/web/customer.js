// Looks up one customer.

function customerCard({ segment: answer, explanation }) {
  if (answer.standing === "STANDING_UNKNOWN_CUSTOMER")
    return banner("info", ["No customer has the id ", el("bdi", answer.customer_id), "."]);
  const features = Object.keys(FEATURES).filter((feature) => answer.features[feature] || feature === "recency_days");
  const facts = features.map((feature) => fact(featureLabel(feature), featureValue(feature, answer.features[feature])));
  return [
    el(
      "h3.found",
      el("bdi", answer.customer_id),
      answer.segment_id ? segmentLabel(answer.segment_id, answer.segment_name) : pill("plain", "no model yet"),
      pill("plain", `RFM: ${answer.rfm_label}`),
    ),
    explanation && el("p", explanation.sentence),
    el("dl.facts", facts),
    note(`As of ${date(answer.as_of, true)}, under model ${answer.model_version}.`),
  ];
}

function customerSection() {
  const input = el("input", { type: "search", placeholder: "Customer id", "aria-label": "Customer id", required: "" });
  const result = el("div", { id: "customer-result", "aria-live": "polite" });
  let latest = 0;
  const submit = async (event) => {
    event.preventDefault();
    const request = ++latest;
    const content = await fetchJson(`api/customer?id=${encodeURIComponent(input.value)}`).then(customerCard, (error) =>
      banner("bad", error.message),
    );
    if (request === latest) show(result, content);
  };
  return el("div.card", el("form", { on: { submit } }, input, el("button", "Look up")), result);
}
