#include "array/linalg/bodies.hpp"
#include "array/routine/launch.hpp"

namespace breakeven::detail {

using linalg::Number;

BREAKEVEN_CUDA_BODY(linalg::CopyTile<Number<float, 1>>);
BREAKEVEN_CUDA_BODY(linalg::CopyTile<Number<double, 1>>);
BREAKEVEN_CUDA_BODY(linalg::CopyTile<Number<float, 2>>);
BREAKEVEN_CUDA_BODY(linalg::CopyTile<Number<double, 2>>);
BREAKEVEN_CUDA_BODY(linalg::MarkNan<Number<float, 1>>);
BREAKEVEN_CUDA_BODY(linalg::MarkNan<Number<double, 1>>);
BREAKEVEN_CUDA_BODY(linalg::MarkNan<Number<float, 2>>);
BREAKEVEN_CUDA_BODY(linalg::MarkNan<Number<double, 2>>);
BREAKEVEN_CUDA_BODY(linalg::SpoilFactors<Number<float, 1>>);
BREAKEVEN_CUDA_BODY(linalg::SpoilFactors<Number<double, 1>>);
BREAKEVEN_CUDA_BODY(linalg::SpoilFactors<Number<float, 2>>);
BREAKEVEN_CUDA_BODY(linalg::SpoilFactors<Number<double, 2>>);
BREAKEVEN_CUDA_BODY(linalg::Determinant<Number<float, 1>>);
BREAKEVEN_CUDA_BODY(linalg::Determinant<Number<double, 1>>);
BREAKEVEN_CUDA_BODY(linalg::Determinant<Number<float, 2>>);
BREAKEVEN_CUDA_BODY(linalg::Determinant<Number<double, 2>>);
BREAKEVEN_CUDA_BODY(linalg::ReflectColumn<Number<float, 1>>);
BREAKEVEN_CUDA_BODY(linalg::ReflectColumn<Number<double, 1>>);
BREAKEVEN_CUDA_BODY(linalg::ReflectColumn<Number<float, 2>>);
BREAKEVEN_CUDA_BODY(linalg::ReflectColumn<Number<double, 2>>);
BREAKEVEN_CUDA_BODY(linalg::UnpackEigenpairs<float>);
BREAKEVEN_CUDA_BODY(linalg::UnpackEigenpairs<double>);

}  // namespace breakeven::detail
