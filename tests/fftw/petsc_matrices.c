/* Applies PETSc's FFT matrices and their transposes to a fixed vector, in 2 to 4 dimensions, and
 * prints all results. */
#include <petscmat.h>

/* The vectors of real PETSc have FFTW's padded rows. The padding of a result is undefined, so the
 * transpose's result is shown through its spectrum. */
static PetscErrorCode apply(PetscInt dimensions, const PetscInt *shape)
{
    Mat fft;
    Vec x, spectrum, back;
    PetscInt begin, end;
    PetscCall(MatCreateFFT(PETSC_COMM_WORLD, dimensions, shape, MATFFTW, &fft));
    PetscCall(MatCreateVecsFFTW(fft, &x, &spectrum, &back));
    PetscCall(VecGetOwnershipRange(x, &begin, &end));
    for (PetscInt i = begin; i < end; i++)
        PetscCall(VecSetValue(x, i, PetscSinReal(0.01 * i * i), INSERT_VALUES));
    PetscCall(VecAssemblyBegin(x));
    PetscCall(VecAssemblyEnd(x));

    PetscCall(MatMult(fft, x, spectrum));
    PetscCall(VecView(spectrum, PETSC_VIEWER_STDOUT_WORLD));
    PetscCall(MatMultTranspose(fft, spectrum, back));
    /* On other vectors PETSc 3.18 executes its real plan as a complex one, and FFTW crashes. */
    PetscCall(VecCopy(back, x));
    PetscCall(MatMult(fft, x, spectrum));
    PetscCall(VecView(spectrum, PETSC_VIEWER_STDOUT_WORLD));

    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&spectrum));
    PetscCall(VecDestroy(&back));
    return MatDestroy(&fft);
}

int main(int argc, char **argv)
{
    PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
    PetscCall(PetscViewerPushFormat(PETSC_VIEWER_STDOUT_WORLD, PETSC_VIEWER_ASCII_MATLAB));
    PetscCall(apply(2, (PetscInt[]){36, 30}));
    PetscCall(apply(3, (PetscInt[]){12, 18, 15}));
    PetscCall(apply(4, (PetscInt[]){6, 6, 5, 8}));
    return PetscFinalize();
}
