// What differs on a page that a collector serves.

UNSHOWN.missing = "The collector has no sources. To see lines, run metabol report --server URL --format html in a checkout.";
