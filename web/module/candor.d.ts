export interface LoadOptions {
  /** Answer by this method, not the recommended one. */
  method?: string;
  /** Where the model has no certified threshold, accept answers on the estimated one. It guarantees nothing. */
  acceptEstimate?: boolean;
  /** By default it takes the faster. Whenever WebGPU is missing or fails, the CPU takes over. */
  backend?: "webgpu" | "cpu";
}

export interface ClassifyOptions {
  /** Add every class's probability. */
  probabilities?: boolean;
}

/** A photo's file, or anything that shows a picture. A video gives its current frame. */
export type Picture = Blob | ImageData | CanvasImageSource;

/** The fields of `candor predict --json`. */
export interface Answer {
  /** The file's name or the image's address, where there is one. */
  file: string;
  label: string;
  /** The probability that the label is right, from 0 to 1. */
  confidence: number;
  /** Whether the answer may stand without a person. The model's promise is only for accepted answers. */
  decision: "accepted" | "review";
  /** Set if the answer was accepted on a threshold that is only an estimate. */
  estimated?: true;
  method: string;
  /** The classes among which the true one lies, if the model has conformal sets. */
  set: string[] | null;
  /** Whether the picture seems to be none of the classes. It then goes to review. */
  none_of_these: boolean;
  /** How unlike the training images the picture is. */
  novelty: number;
  /** How many members were asked, if the method is the cascade. */
  members_asked?: number;
  /** Each class's probability by its name, if they were asked for. */
  probabilities?: Record<string, number>;
}

export interface Model {
  readonly classes: readonly string[];
  readonly method: string;
  /** What holds for the accepted answers, and under which conditions. */
  readonly promise: string;
  /** Where it runs now. */
  readonly backend: "webgpu" | "cpu";
  /** Calls may overlap, and are answered in turn. A picture that cannot be read rejects only its own call. */
  classify(picture: Picture, options?: ClassifyOptions): Promise<Answer>;
  /** Ends the worker and frees its memory. Calls that are waiting are rejected. */
  close(): void;
}

/**
 * Downloads a model, checks it, and starts a worker for it.
 * @param source The address of a model's zip file, of a run's `bundle` folder or of a Candor site; or the zip file itself.
 */
export function load(source: string | URL | Blob, options?: LoadOptions): Promise<Model>;
