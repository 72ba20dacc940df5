import type uPlot from "uplot";
import type { components } from "../generated/api.js";

declare global {
  interface Window {
    SwaggerUIBundle(options: object): { preauthorizeApiKey(scheme: string, key: string): void };
  }
}

// The schemas of openapi.yaml, from which `npm run types` generates them.

type Schemas = components["schemas"];
export type Decoding = Schemas["Decoding"];
export type Densities = Schemas["Densities"];
export type Diagnostics = Schemas["Diagnostics"];
export type Effects = Schemas["Effects"];
export type Emission = Schemas["Emission"];
export type Family = Schemas["Family"];
export type FileSegment = Schemas["Segment"];
export type FamilyList = Schemas["FamilyList"];
export type FitResult = Schemas["FitResult"];
export type Forecast = Schemas["Forecast"];
export type ForecastStep = Schemas["ForecastStep"];
export type GroupResult = Schemas["GroupResult"];
export type Job = Schemas["Job"];
export type Marginal = Schemas["Marginal"];
export type Mention = Schemas["Mention"];
export type Model = Schemas["Model"];
export type ModelComparison = Schemas["ModelComparison"];
export type Problem = Schemas["Problem"];
export type StoredModel = Schemas["StoredModel"];
export type Table = Schemas["Table"];
export type Uncertainty = Schemas["Uncertainty"];
export type Variable = Schemas["Variable"];
export type Warning = Schemas["Warning"];

export type Cell = number | string | null;
export type Row = Cell | Cell[];

// The page's own.

/** A file, and the query that says how to read it. */
export interface Upload {
  file: File;
  type: string;
  query: Record<string, string>;
}

/** A stay in one state, from a row of the joined series up to another. */
export interface Segment {
  sequence: number;
  state: number;
  from: number;
  to: number;
}

/** A model's reading of a file. The sequences are joined, and NaN is missing. */
export interface Analysis {
  model: Model;
  /** In a discrete column, the places of the symbols in its alphabet. */
  columns: Float64Array[];
  labels?: string[];
  starts: number[];
  /** In time order. */
  segments: Segment[];
  sequenceNames: string[];
  states: Uint16Array;
  /** By state; empty if there are too many to fetch. */
  posterior: Float64Array[];
  residuals: Float64Array[];
  logLikelihood: number;
  diagnostics: Diagnostics;
}

export interface Report {
  id: string;
  model: Model;
  subject: string;
  warnings: Warning[];
  /** Takes the advice of a warning, if this tab made the fit. */
  follow?: import("./advice.js").Follow;
  /** Opens the comparison, if the file has other fits. */
  compare?: HTMLElement;
  result?: FitResult;
  analysis?: Analysis;
  /** The file that the analysis is of. */
  upload?: Upload;
  /** From the model's fit, so it holds whichever file is on show. */
  uncertainty?: Uncertainty;
  command?: string;
}

/** From the information matrix, or from a bootstrap, which marks no parameters. */
export type Intervals = Pick<Uncertainty, "confidence" | "lower" | "upper"> & Partial<Pick<Uncertainty, "marked">>;

export interface Trace {
  x: number[];
  y: (number | null)[];
  colour: string;
  label?: string;
  /** As a share of the step between them. */
  bars?: number;
  /** In pixels, as is `line`. */
  dots?: number;
  line?: number;
  dashed?: boolean;
}

export interface Brush {
  context: CanvasRenderingContext2D;
  /** Canvas pixels in a CSS pixel. */
  unit: number;
  x(row: number): number;
  y(value: number): number;
  box(colour: string, bucket: number, low: number, high: number, thinnest?: number): void;
}

export interface Strip {
  height: number;
  axis: uPlot.Axis;
  view(edges: number[]): { range: [number, number]; paint(brush: Brush): void };
}
