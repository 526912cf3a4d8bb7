#!/bin/sh
# run.sh RANKS PROGRAM [ARGUMENT]...: starts the ranks on this machine alone, with Open MPI 4 or 5.
# Ranks may outnumber the cores, and talk only through shared memory and the loopback interface.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml="${OMPI_MCA_pml:-ob1}" OMPI_MCA_btl="${OMPI_MCA_btl:-self,vader}" OMPI_MCA_osc=sm
# Open MPI 5 has no such setting, and reaches the ranks on its own machine through the loopback interface anyway.
export OMPI_MCA_oob_tcp_if_include=lo
export OMPI_MCA_mpi_yield_when_idle=1
# Containers seldom let one process read another's memory.
export OMPI_MCA_btl_vader_single_copy_mechanism=none OMPI_MCA_smsc=^cma
# mpirun looks for ssh even when it needs none.
export OMPI_MCA_plm_rsh_agent=false PRTE_MCA_plm_ssh_agent=false
ranks=$1
shift
exec "${MPIRUN:-mpirun}" --host "localhost:$ranks" --oversubscribe --bind-to none -n "$ranks" "$@"
