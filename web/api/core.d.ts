// The module that Emscripten makes of the library.

export interface Core {
  HEAPU8: Uint8Array<ArrayBuffer>;
  _malloc(sizeBytes: number): number;
  _free(address: number): void;
  UTF8ToString(address: number): string;
  ccall(
    name: string,
    resultType: "number",
    types: string[],
    values: unknown[],
    options?: { async: boolean },
  ): number | Promise<number>;
}

export default function makeCore(settings: { driver: object }): Promise<Core>;
