"""Solves a Poisson problem on the unit square by conjugate gradients.

    python examples/poisson.py [POINTS_PER_SIDE]

The equation is -(u_xx + u_yy) = f, with u = 0 on the edge. f is chosen so that the solution is
known, and the error falls with the square of the spacing. The loop names no device: on a large
grid, its matrix and vectors move to the GPU once that pays, and stay there.
"""

import argparse
import time

import breakeven as be


def laplacian(side: int) -> be.sparse.csr_array:
    """Returns the five-point form of -(u_xx + u_yy) for the inner points, row by row."""
    points = be.arange(side * side).reshape(side, side)
    here = be.concat([points[:, :-1], points[:-1]], axis=None)
    there = be.concat([points[:, 1:], points[1:]], axis=None)
    diagonal = points.reshape(-1)
    rows = be.concat([diagonal, here, there])
    columns = be.concat([diagonal, there, here])
    weights = be.where(rows == columns, 4.0, -1.0)
    return be.sparse.csr_array((weights, (rows, columns))) * (side + 1) ** 2


def conjugate_gradients(
    matrix: be.sparse.csr_array, target: be.Array, tolerance: float = 1e-9
) -> tuple[be.Array, int]:
    """Returns the x for which `matrix @ x` is `target`, and the number of steps."""
    x = be.zeros_like(target)
    residual = direction = target
    square = float(be.sum(residual * residual))
    goal = tolerance**2 * square
    for step in range(10 * target.size):
        if square <= goal:
            return x, step
        image = matrix @ direction
        length = square / float(be.sum(direction * image))
        x = x + length * direction
        residual = residual - length * image
        be.eval(x, residual)
        previous, square = square, float(be.sum(residual * residual))
        direction = residual + square / previous * direction
    raise ArithmeticError("no convergence: the matrix must be symmetric and positive definite")


def main() -> None:
    parser = argparse.ArgumentParser(description="Solves a Poisson problem on the unit square.")
    parser.add_argument("side", type=int, nargs="?", default=500, help="inner points per side")
    side = parser.parse_args().side
    if side < 1:
        parser.error("the side must be at least 1")

    x = be.arange(1, side + 1) / (side + 1)
    y = x[:, None]
    exact = x * (1 - x) * be.exp(x) * be.sin(be.pi * y)
    source = x * (x + 3) * be.exp(x) * be.sin(be.pi * y) + be.pi**2 * exact

    matrix = laplacian(side)
    start = time.perf_counter()
    solution, step_count = conjugate_gradients(matrix, source.reshape(-1))
    seconds = time.perf_counter() - start
    print(f"{side * side} unknowns, {matrix.nnz} entries, {step_count} steps in {seconds:.2f} s")
    print("the matrix is on", ", ".join(map(str, matrix.resident_on)))
    print(f"largest error: {be.max(abs(solution.reshape(side, side) - exact)):.3e}")


if __name__ == "__main__":
    main()
