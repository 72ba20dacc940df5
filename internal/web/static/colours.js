/** @import { Model } from "./types.js" */

export const INK = "#1c2127";
export const MUTED = "#5f6b76";
export const DATA = "#ccd2d8";
export const GRID = "#eef0f2";

// Okabe and Ito's palette, which the common kinds of colour blindness can tell apart.
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442", "#000000"];

/** Beyond the palette, its colours come again, paler. @param {number} state */
export function stateColour(state) {
  const opacity = ["", "99", "55"][Math.floor(state / PALETTE.length) % 3];
  return PALETTE[state % PALETTE.length] + opacity;
}

/** Each state's name and colour, the same wherever it is shown. @param {Model} model */
export const statesOf = (model) =>
  model.transition.map((_, state) => ({
    label: model.state_names?.[state] ?? `State ${state}`,
    colour: stateColour(state),
  }));
