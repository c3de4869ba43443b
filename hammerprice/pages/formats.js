// Numbers and days as a reader sees them. They are written as the library's own sentences write them.
(() => {
  const NOTHING = "–";

  /** A function that writes a number by these options of Intl.NumberFormat, and null as a dash. */
  function writer(options) {
    const { format } = new Intl.NumberFormat("en-US", options);
    return (number) => (number === null || number === undefined ? NOTHING : format(number));
  }

  const count = writer({ maximumFractionDigits: 0 });
  const rounded = writer({ maximumSignificantDigits: 3 });
  const unrounded = writer({
    maximumFractionDigits: 2,
    maximumSignificantDigits: 6,
    roundingPriority: "morePrecision",
  });
  const wholePercent = writer({ style: "percent" });
  const percent = writer({ style: "percent", minimumFractionDigits: 1 });
  const chance = (share) =>
    share !== null && share < 0.01 ? "under 1%" : share > 0.99 ? "over 99%" : wholePercent(share);
  const signed = (write) => (amount) => (amount < 0 ? "−" : "+") + write(Math.abs(amount));

  const calendar = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeZone: "UTC" });
  const day = (iso) => (iso ? calendar.format(new Date(iso)) : NOTHING);

  /** A column's value. Four digits go ungrouped, as 2004 is a year more often than not. */
  function spoken(value) {
    if (value === null || value === undefined) return "not given";
    if (typeof value !== "number") return value;
    return Math.abs(value) < 10_000 ? unrounded(value).replace(",", "") : count(value);
  }

  /** How to write a target: an `estimate`, the `change` in one, an `exact` outcome, and a chart's `axis`. */
  function amounts({ kind, currency, labels = [] }) {
    if (kind === "yes/no") {
      const saysLittle = labels.every((label) => /^(0|1|false|true)$/i.test(label));
      return {
        estimate: chance,
        change: signed((share) => `${(100 * share).toFixed(1)} pts`),
        exact: (outcome) => (saysLittle ? ["No", "Yes"] : labels)[outcome],
        axis: { tickformat: ".2~%" },
      };
    }
    const [before, after] = /^\p{L}+$/u.test(currency) ? ["", ` ${currency}`] : [currency, ""];
    const money = (write) => (amount) =>
      amount === null ? NOTHING : `${amount < 0 ? "−" : ""}${before}${write(Math.abs(amount))}${after}`;
    return {
      estimate: money(rounded),
      change: signed(money(rounded)),
      exact: money(unrounded),
      axis: { tickprefix: Hammerprice.plain(before), ticksuffix: Hammerprice.plain(after) },
    };
  }

  Object.assign(Hammerprice, { count, percent, wholePercent, signed, day, spoken, amounts });
})();
