declare const TSUGITE_VERSION: string;

/** The package's version, which the build writes in. */
export const VERSION: string = TSUGITE_VERSION;
