/** @import { Profile } from "./types.js" */

// Dark text is readable on each of these colours, and each stands out in both themes.
const PALETTE = [
  "#6ea8fe",
  "#f5a35c",
  "#62c98d",
  "#e784b5",
  "#b39af0",
  "#dcc043",
  "#52c5c9",
  "#f08b80",
  "#a3c76d",
  "#c9a385",
];

export const HOST_COLOUR = "#9aa7b5";
export const FAILURE_COLOUR = "#ff5a5f";

/** @type {Record<string, string | undefined>} */
export const ACTIVITY_COLOURS = {
  "device busy": "#3fae72",
  building: "#b39af0",
  allocating: "#e784b5",
  "waiting on a transfer": "#f5a35c",
  "waiting on a launch": "#dcc043",
  "other OpenCL calls": "#6ea8fe",
  tracing: "#c9a385",
  "start-up": "#c3ccd6",
  "own code": "#7d8a99",
};

/**
 * A name keeps its colour in all profiles, and the largest rows have their own.
 * @param {Profile[]} profiles
 * @returns {(name: string) => string}
 */
export function commandColours(profiles) {
  /** @type {Map<string, string>} */
  const colours = new Map();
  for (const { name, isHost } of profiles.flatMap((profile) => profile.rows)) {
    if (!isHost && !colours.has(name)) colours.set(name, PALETTE[colours.size % PALETTE.length]);
  }
  return (name) => colours.get(name) ?? HOST_COLOUR;
}
