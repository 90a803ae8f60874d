/* Marks a hot function of plain loops to be compiled twice, with all that it calls; the loader picks the AVX2 copy
 * where the host can run it. */
#ifndef ISA_VECTORISED_H
#define ISA_VECTORISED_H

/* A copy is picked before ThreadSanitizer starts, and clang 14 cannot call one from another file. With
 * AddressSanitizer, the copies take twenty times as long to compile. */
#if defined(HAVE_EXEC_AVX2) && !defined(__SANITIZE_THREAD__) && !defined(__SANITIZE_ADDRESS__) && !defined(__clang__)
#define VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define VECTORISED
#endif

#endif
