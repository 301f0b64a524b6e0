// Evenly spaced values, as reports/curves.py packs them: a waveform or a spectrum.

const COLUMNS = 900;

export class Curve {
  constructor(start, step, values) {
    Object.assign(this, { start, step, values });
  }

  static unpack(packed) {
    if (!packed) return null;
    const text = atob(packed.data);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const values = packed.scale
      ? new Float32Array(new Int16Array(bytes.buffer)).map((count) => count * packed.scale)
      : new Float32Array(bytes.buffer);
    return new Curve(packed.start, packed.step, values);
  }

  /** The same values along an axis that is `factor` times as long. */
  stretched(factor) {
    return new Curve(this.start * factor, this.step * factor, this.values);
  }

  get end() {
    return this.x(this.values.length - 1);
  }

  x(index) {
    return this.start + index * this.step;
  }

  index(x) {
    return Math.min(Math.max(Math.round((x - this.start) / this.step), 0), this.values.length - 1);
  }

  at(x) {
    return this.values[this.index(x)];
  }

  /** The x of the largest magnitude within `reach`. */
  peakNear(x, reach) {
    let best = this.index(x);
    for (let index = this.index(x - reach), last = this.index(x + reach); index <= last; index++) {
      if (Math.abs(this.values[index]) > Math.abs(this.values[best])) best = index;
    }
    return this.x(best);
  }

  /** The points in a range. The extremes of each column of pixels draw the same picture as all of them. */
  within([from, to]) {
    const end = this.index(to + this.step) + 1;
    const first = this.index(from - this.step);
    const stride = Math.ceil((end - first) / COLUMNS);
    const kept = [];
    for (let column = first; column < end; column += stride) {
      let low = column;
      let high = column;
      for (let index = column; index < Math.min(column + stride, end); index++) {
        if (this.values[index] < this.values[low]) low = index;
        if (this.values[index] > this.values[high]) high = index;
      }
      kept.push(Math.min(low, high));
      if (low !== high) kept.push(Math.max(low, high));
    }
    return { x: kept.map((index) => this.x(index)), y: kept.map((index) => this.values[index]) };
  }

  /** What viewer.js needs to put a cursor on the curve that `get` returns. */
  static cursorOn(get) {
    return {
      extent: () => [get().start, get().end],
      snap: (x, reach) => get().peakNear(x, reach),
      step: (x, direction) => get().x(get().index(x + direction * get().step)),
    };
  }
}
